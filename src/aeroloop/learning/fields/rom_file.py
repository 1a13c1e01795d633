"""The file of a `Rom`: arrays and plain data, and no code."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...base.errors import InputError
from ...data.surface import Surface
from ...io.storage import read_tree, write_tree
from ...plugin.registry import Registry
from .alignment import Domain
from .conditions import ConditionRange
from .likeness import FlowLikeness
from .station import Station
from .training_range import TrainingRange
from .trust import ErrorModel, HeldOut


def write_rom(path: Path, rom: Any) -> None:
    about = {
        "points": len(rom.upper),
        "modes": rom.domain.mode_count,
        "time_step": rom.domain.step,
        "conditions": str(rom.conditions or rom.domain.condition) or None,
        "warm_start": rom.surrogate.warm_start,
        "snapshots": rom.snapshots,
        "held_out_error": rom.held_out.error,
        "random_part": rom.random is not None,
        "synthetic": rom.synthetic,
        "training_seconds": rom.training_seconds,
        "notes": rom.faults,
    }
    tree = {
        "job": "buffet",
        "plugin": rom.plugin,
        "settings": rom.settings,
        "about": about,
        "domain": asdict(rom.domain),
        "envelope": asdict(rom.training_range),
        "likenesses": [asdict(likeness) for likeness in rom.likenesses],
        "held_out": asdict(rom.held_out),
        "state": rom.surrogate.state(),
        "conditions": rom.conditions and asdict(rom.conditions),
        "stations": [asdict(station) for station in rom.stations],
        "doubts": list(rom.doubts),
    }
    write_tree(path, "model", tree, "ROM")


def read_rom(path: Path, registry: Registry) -> dict[str, Any]:
    """Return the fields of the `Rom` in a file."""
    tree = read_tree(path, "model")
    if tree["job"] != "buffet":
        raise InputError(f"{path} is a model of a table. Give one that was trained on runs.")
    surrogate = registry.create("surrogate", tree["plugin"], tree["settings"])
    surrogate.restore(tree["state"])
    held_out = HeldOut(**tree["held_out"])
    stations = [Station.restored(station) for station in tree.get("stations", ())]
    return {
        "plugin": tree["plugin"],
        "settings": tree["settings"],
        "surrogate": surrogate,
        "domain": Domain(**tree["domain"] | {"surface": Surface(**tree["domain"]["surface"])}),
        "training_range": TrainingRange(**tree["envelope"]),
        "held_out": held_out,
        **{key: tree["about"][key] for key in ("snapshots", "synthetic", "training_seconds")},
        "likenesses": [FlowLikeness(**likeness) for likeness in tree.get("likenesses", ())],
        "stations": stations or [Station(ErrorModel.from_held_out(held_out))],
        "conditions": ConditionRange(**tree["conditions"]) if tree.get("conditions") else None,
        "doubts": tree.get("doubts", ()),
    }
