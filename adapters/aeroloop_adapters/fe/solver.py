"""Turns a design into a sized model, and a solver's solution into an answer."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import InputError
from aeroloop.data.answer import Answer, Values
from aeroloop.data.shell_model import KG_PER_TONNE, ShellModel, SizedModel
from aeroloop.io.storage import read_tree, write_tree

from .solution import Solution, element_stresses, out_of_plane
from .source import ModelSettings

if TYPE_CHECKING:
    from aeroloop.report.blocks import Picture

# Raised whenever a change to the mesh or the method changes answers, so that ledgers notice.
REVISION = 1
SHAPES = "shapes.h5"
LESS_MEMORY = "Use a coarser mesh (mesh.density), fewer workers, or a machine with more memory."


class FiniteElementSolver(ABC):
    """A subclass supplies `analyse`, and may choose a finer mesh for each design."""

    def __init__(self, settings: ModelSettings, factor: float = 1) -> None:
        self.source = settings.source()
        self.refinement = self.source.refinement(factor)
        self._meshing = settings.model_dump(mode="json", include={"refinement", "focus"})

    @cached_property
    def model(self) -> ShellModel:
        return self.source.model(self.refinement)

    def refinement_for(self, question: Values) -> dict[str, Any]:
        return self.refinement

    @abstractmethod
    def analyse(self, sized: SizedModel, folder: Path) -> Solution: ...

    def fingerprint(self) -> object:
        model = self.source.fingerprint() | self._meshing
        return {"solver": type(self).__name__, "revision": REVISION, "wing": model}

    def solve(self, question: Values, folder: Path) -> Answer:
        try:
            refinement = self.refinement_for(question)
            model = self.model if refinement == self.refinement else self.source.model(refinement)
            sized = model.sized(question)
            found = self.analyse(sized, folder)
        except MemoryError:
            raise InputError(f"The analysis ran out of memory. {LESS_MEMORY}") from None
        peaks = element_stresses(model, found)
        used = peaks / model.materials[:, 3]
        safety = list(1 / used.max(axis=1))
        stressed, unstable = int(np.argmin(safety)), int(np.argmin(found.load_factors))
        values, buckle = _outputs(model, found, safety), found.buckles[unstable]
        notes = {
            "load_factor": _note(model, int(out_of_plane(model, buckle).argmax()), unstable),
            "safety_factor": _note(model, int(used[stressed].argmax()), stressed),
            **self.source.notes(sized),
        }
        shapes = {
            "refinement": refinement,
            "variables": dict(sized.variables),
            "values": values,
            "notes": notes,
            "frequencies": found.frequencies,
            "modes": [_compact(mode) for mode in found.modes],
            "displacement": found.displacements[stressed].astype(np.float32),
            "stress": peaks[stressed].astype(np.float32),
            "buckle": _compact(buckle),
        }
        write_tree(folder / SHAPES, f"{model.name} solve", shapes)
        return Answer(values, notes=notes)

    def illustrate(self, folder: Path) -> "list[Picture]":
        from .pictures import draw, write_vtk

        shapes = read_tree(folder / SHAPES, f"{self.model.name} solve")
        model = self.source.model(shapes["refinement"])
        if len(shapes["stress"]) != len(model.quads):
            raise InputError(f"{folder} was solved on another mesh. Use the same settings.")
        write_vtk(model, shapes, folder / f"{model.name}.vtu")
        return draw(model, shapes)


def _outputs(model: ShellModel, found: Solution, safety: list[float]) -> dict[str, float]:
    factors = {"load_factor": found.load_factors, "safety_factor": safety}
    carried = model.spread_masses @ model.quads.areas.sum(axis=1) + model.point_masses.sum()
    values = {"mass": found.mass * KG_PER_TONNE, "frequency": found.frequencies[0]}
    values |= {output: min(by_case) for output, by_case in factors.items()}
    values["structural_mass"] = (found.mass - carried) * KG_PER_TONNE
    values |= {f"frequency_{i}": f for i, f in enumerate(found.frequencies[1:], start=2)}
    if len(model.cases) > 1:
        for output, by_case in factors.items():
            values.update(zip((f"{output}_{case}" for case in model.cases), by_case, strict=True))
    return {name: float(value) for name, value in values.items()}


def _note(model: ShellModel, element: int, case: int) -> str:
    part, names = model.parts[model.part[element]], list(model.cases)
    place = f"{part.name} ({next(iter(part.thickness), 'fixed')}), {model.locate(element)}"
    return place + (f", in case {names[case]}" if len(names) > 1 else "")


def _compact(shape: Floats) -> Floats:
    """Scale a shape so that its largest component is 1. Three digits are enough to draw it."""
    return np.asarray(shape / shape.flat[np.abs(shape).argmax()], np.float16)
