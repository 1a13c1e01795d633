"""The other points of a flutter boundary, each from this study run at another flight condition."""

from dataclasses import replace
from typing import Any

from ....base.errors import InputError
from ....data.condition import Condition
from ....execution.context import Context
from ....learning.fields.rom import Rom
from ..config import BuffetStudy


def at_other_conditions(
    study: BuffetStudy, context: Context, rom: Rom, own: Condition
) -> list[dict[str, Any]]:
    """Return the summary of each. A ROM that spans conditions serves them all."""
    listed = rom.conditions.trained if rom.conditions else []
    if study.flutter.conditions is not None:
        listed = [given.condition for given in study.flutter.conditions]
    changes = {
        tuple((key, v) for key, v in other.stated.items() if v != getattr(own, key)): None
        for other in listed
    }
    if not (changed := [dict(change) for change in changes if change]):
        return []
    if not (study.solver or rom.conditions):
        raise InputError(
            f"flutter.conditions: the model knows only {own or 'one flight condition'}. Train it "
            "on runs at several conditions, or add a [solver]."
        )
    left_out = {"data", "sweep", "conditions", "motions", "model", "title"}
    tables = {key: table for key, table in context.study.tables.items() if key not in left_out}
    tables["flutter"] = {**tables.get("flutter", {}), "conditions": []}
    tables["response"] = {**tables["response"], "solve": []}
    if rom.conditions:
        if not study.model:
            with context.write("model.h5") as scratch:
                rom.save(scratch)
        tables.pop("excitation", None)
        tables["model"] = str((study.model or context.folder / "model.h5").resolve())
    elif study.sweep:
        amplitude = {"amplitude": max(study.sweep.amplitudes)}
        tables["excitation"] = amplitude | tables.get("excitation", {})
    summaries = []
    for change in changed:
        other, folder = replace(own, **change), "-".join(f"{k}_{v!r}" for k, v in change.items())
        tables["condition"] = other.stated
        if study.scale and own.mach and other.mach:  # at the same speed of sound
            speed = study.scale.speed * other.mach / own.mach
            tables["scale"] = {**tables["scale"], "speed": speed}
        summaries.append(context.call("buffet", tables, folder).summary)
    return summaries
