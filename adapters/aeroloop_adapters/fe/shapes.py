"""What is kept of a solution beside its numbers: where it is critical, and shapes to draw."""

from typing import Any

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.data.shell_model import SizedModel

from .margins import LinearisedValue
from .outputs import FACTORS
from .places import Places
from .solution import Solution, element_stresses

# By the order of the elements. With fewer in a half-wave, a wing box buckles some 5 % too late.
FEWEST_PER_HALF_WAVE = {1: 5, 2: 2}


def notes_on(
    places: Places, sized: SizedModel, found: Solution, outputs: dict[str, list[LinearisedValue]]
) -> dict[str, str]:
    located = FACTORS if "safety_factor" in outputs else (*FACTORS, "stress")
    worst = {name: outputs[name][0] for name in located if name in outputs}
    notes = {name: places.describe(e.element, e.member.case) for name, e in worst.items()}
    model = places.model
    if stable := [n for n, f in zip(model.cases, found.load_factors, strict=True) if f == np.inf]:
        notes["buckling"] = f"no multiple of the load buckles the model in {', '.join(stable)}"
    if model.cases and not all(all(section.inertia) for section in model.beams.sections):
        notes["rods"] = "a rod has no bending stiffness, so its own column buckling is not checked"
    if (lowest := worst.get("load_factor")) and lowest.element < len(model.quads):
        count = places.elements_per_half_wave(found.buckling[lowest.case].shapes[0])
        if count < (fewest := FEWEST_PER_HALF_WAVE[model.quads.order]):
            notes["mesh"] = (
                f"too coarse for its buckles: the lowest has {count:.2g} elements in a half-wave "
                f"and needs {fewest:g}, so the true load factor may be well below this one"
            )
    if bar := _overloaded_bar(sized, found):
        notes["mesh"] = (
            f"too coarse for its buckles: {bar} is one element, and is past its Euler load at this "
            "load factor, so the true one may be well below it"
        )
    return notes


def _overloaded_bar(sized: SizedModel, found: Solution) -> str:
    """One whose half-wave is shorter than itself. If a case cannot buckle, its own load counts."""
    beams = sized.model.beams
    inertia = np.array([min(section.inertia) for section in beams.sections])[beams.section]
    euler = beams.materials[:, 0] * inertia * (np.pi / beams.lengths(sized.model.quads.points)) ** 2
    for factor, stresses in zip(found.load_factors, found.beam_stresses, strict=False):
        compression = -stresses[:, 0] * sized.areas * (factor if factor < np.inf else 1)
        for bar in np.flatnonzero((inertia > 0) & (compression > euler)):
            return beams.labels[int(bar)]
    return ""


def shapes_of(
    places: Places, found: Solution, outputs: dict[str, list[LinearisedValue]]
) -> dict[str, Any]:
    modes = [_compact(mode) for mode in found.modes]
    shapes: dict[str, Any] = {"frequencies": found.frequencies, "modes": modes}
    if moved := outputs.get("displacement"):
        shapes["displacement"] = found.displacements[moved[0].case].astype(np.float32)
        model = places.model
        beams = found.beam_stresses or np.full((1, len(model.beams), 1), np.nan)
        peaks = element_stresses(model, found).max(axis=0), np.abs(beams).max(axis=(0, 2))
        shapes["stress"] = np.concatenate(peaks, dtype=np.float32)
    if buckles := outputs.get("load_factor"):
        shapes["buckle"] = _compact(found.buckling[buckles[0].case].shapes[0])
    shapes["margins"] = {
        name: _by_part(places, outputs[name]) for name in FACTORS if name in outputs
    }
    return shapes


def _by_part(places: Places, entries: list[LinearisedValue]) -> Floats:
    """For each element, the lowest entry of the parts that have its name. NaN if there is none."""
    part = np.unique([member.label for member in places.members], return_inverse=True)[1]
    part = part[places.part]
    lowest = np.full(len(places.members), np.nan, np.float32)
    np.fmin.at(lowest, part[[entry.element for entry in entries]], [e.value for e in entries])
    return np.asarray(lowest[part])


def _compact(shape: Floats) -> Floats:
    """Scale a shape so that its largest component is 1. Three digits are enough to draw it."""
    return np.asarray(shape / (shape.flat[np.abs(shape).argmax()] or 1), np.float16)
