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
    conditions = list(rom.conditions.trained) if rom.conditions else []
    if study.flutter.conditions is not None:
        conditions = [replace(own, **given.condition.stated) for given in study.flutter.conditions]
    if not (conditions := [other for other in dict.fromkeys(conditions) if other != own]):
        return []
    if not (study.solver or rom.conditions):
        raise InputError(
            f"flutter.conditions: the model knows only {own or 'one flight condition'}. Train it "
            "on runs at several conditions, or add a [solver]."
        )
    left_out = {"data", "sweep", "motions", "model", "title"}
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
    for other in conditions:
        tables["condition"] = other.stated
        changed = {key: value for key, value in other.stated.items() if value != getattr(own, key)}
        folder = "-".join(f"{key}_{value!r}" for key, value in changed.items()) or "unstated"
        if study.scale and own.mach and other.mach:  # at the same speed of sound
            speed = study.scale.speed * other.mach / own.mach
            tables["scale"] = {**tables["scale"], "speed": speed}
        summaries.append(context.call("buffet", tables, folder).summary)
    return summaries
