"""Turns a design into a sized model, and a solver's solution into an answer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from threadpoolctl import threadpool_limits

from aeroloop.base.errors import InputError
from aeroloop.data.answer import Answer, Values
from aeroloop.data.shell_model import ShellModel, SizedModel
from aeroloop.io.storage import read_tree, write_tree

from .outputs import answer_of, outputs_of
from .places import Places
from .shapes import notes_on, shapes_of
from .solution import Solution
from .source import ModelSettings

if TYPE_CHECKING:
    from aeroloop.report.blocks import Picture

SHAPES = "shapes.h5"
LESS_MEMORY = "Use a coarser mesh (mesh.density), fewer workers, or a machine with more memory."


class FiniteElementSolver(ABC):
    """A subclass supplies `analyse`, and may choose a finer mesh for each design."""

    # Raised whenever a change to the mesh or the method changes answers, so that ledgers notice.
    revision = 1

    def __init__(self, settings: ModelSettings, factor: float = 1) -> None:
        self.source = settings.source()
        self.refinement = self.source.refinement(factor)
        self._meshing = settings.model_dump(mode="json", include={"refinement", "focus"})
        self._settings = settings
        self._finer: dict[float, Self | None] = {}

    @cached_property
    def model(self) -> ShellModel:
        return self.source.model(self.refinement)

    def refinement_for(self, question: Values) -> dict[str, Any]:
        return self.refinement

    @abstractmethod
    def analyse(self, sized: SizedModel, folder: Path) -> Solution: ...

    def fingerprint(self) -> object:
        model = self.source.fingerprint() | self._meshing
        return {"solver": type(self).__name__, "revision": self.revision, "wing": model}

    def solve(self, question: Values, folder: Path) -> Answer:
        try:
            refinement = self.refinement_for(question)
            model = self.model if refinement == self.refinement else self.source.model(refinement)
            sized, places = model.sized(question), Places(model)
            # The products are too small to gain from threads, which stall if a core is busy.
            with threadpool_limits(1):
                found = self.analyse(sized, folder)
                outputs = outputs_of(places, found)
                answer = answer_of(outputs, found.changes, list(sized.variables))
        except MemoryError:
            raise InputError(f"The analysis ran out of memory. {LESS_MEMORY}") from None
        notes = notes_on(places, sized, found, outputs) | self.source.notes(sized)
        facts = {"refinement": refinement, "variables": dict(sized.variables), "notes": notes}
        shapes = facts | {"values": answer.values} | shapes_of(places, found, outputs)
        write_tree(folder / SHAPES, f"{model.name} solve", shapes)
        return replace(answer, notes=notes)

    def illustrate(self, folder: Path) -> "list[Picture]":
        from .pictures import draw, write_vtk

        shapes = read_tree(folder / SHAPES, f"{self.model.name} solve")
        model = self.source.model(shapes["refinement"])
        if "stress" in shapes and len(shapes["stress"]) != len(model.quads) + len(model.beams):
            raise InputError(f"{folder} was solved on another mesh. Use the same settings.")
        write_vtk(model, shapes, folder / f"{model.name}.vtu")
        return draw(model, shapes)

    def refined(self, factor: float) -> Self | None:
        """A finer mesh only checks designs, so it gives no derivatives."""
        if factor not in self._finer:
            finer = self._settings.refined(factor)
            if finer and "derivatives" in type(finer).model_fields:
                finer = finer.model_copy(update={"derivatives": False})
            self._finer = {factor: type(self)(finer) if finer else None}
        return self._finer[factor]

    def as_written(self, design: Mapping[str, float]) -> dict[str, float]:
        return self.source.as_written(design)

    def write_design(self, design: Mapping[str, float], folder: Path) -> list[Path]:
        return self.source.write_design(design, folder)
