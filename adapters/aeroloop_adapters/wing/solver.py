"""What the wing's three solvers share: the model, the outputs and the pictures."""

from abc import ABC, abstractmethod
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from aeroloop import Answer, Floats, InputError, Values, read_tree, write_tree

from .defaults import with_defaults
from .fe.memory import out_of_memory_explained
from .model.refinement import Refinement
from .model.wing import Design, Results, WingModel
from .settings import Wing, WingModes

if TYPE_CHECKING:
    from aeroloop import Picture

# Raised whenever a change to the mesh or the method changes answers, so that ledgers notice.
REVISION = 1
SHAPES = "shapes.h5"


class WingSolver(ABC):
    """A subclass supplies `analyse`."""

    def __init__(self, settings: Wing) -> None:
        self.wing = with_defaults(settings, loaded=not isinstance(settings, WingModes))

    @cached_property
    def model(self) -> WingModel:
        return WingModel(self.wing)

    def model_for(self, question: Values) -> WingModel:
        """The model on which to solve one design."""
        return self.model

    @abstractmethod
    def analyse(self, model: WingModel, design: Design, folder: Path) -> Results: ...

    def fingerprint(self) -> object:
        wing = self.wing.model_dump(
            mode="json", include={*Wing.model_fields, "refinement", "focus"}
        )
        return {"solver": type(self).__name__, "revision": REVISION, "wing": wing}

    @out_of_memory_explained()
    def solve(self, question: Values, folder: Path) -> Answer:
        model = self.model_for(question)
        design = model.design(question)
        results = self.analyse(model, design, folder)
        stresses = [model.patch_stress(case.stress) for case in results.cases]
        stressed = int(np.argmax([stress.max() for stress in stresses]))
        unstable = int(np.argmin([case.load_factor for case in results.cases]))
        buckle = results.cases[unstable].buckle
        values = self._outputs(results, stresses)
        notes = {
            "load_factor": self._note(model, model.most_bent(buckle), unstable),
            "safety_factor": self._note(model, model.most_stressed(stresses[stressed]), stressed),
            **model.loading(design),
        }
        shapes = {
            "refinement": asdict(model.refinement),
            "variables": dict(design.variables),
            "values": values,
            "notes": notes,
            "frequencies": results.frequencies,
            "modes": [_compact(mode) for mode in results.modes],
            "displacement": results.cases[stressed].displacement.astype(np.float32),
            "stress": model.by_element(stresses[stressed]).astype(np.float32),
            "buckle": _compact(buckle),
        }
        write_tree(folder / SHAPES, "wing solve", shapes)
        return Answer(values, notes=notes)

    def illustrate(self, folder: Path) -> "list[Picture]":
        from .pictures import draw, write_vtk

        shapes = read_tree(folder / SHAPES, "wing solve")
        model = WingModel(self.wing, Refinement(**shapes["refinement"]))
        if len(shapes["stress"]) != len(model.quads):
            raise InputError(f"{folder} was solved on another mesh. Use the same settings.")
        write_vtk(model, shapes, folder / "wing.vtu")
        return draw(model, shapes)

    def _outputs(self, results: Results, stresses: list[Floats]) -> dict[str, float]:
        factors = {
            "load_factor": [case.load_factor for case in results.cases],
            "safety_factor": [self.wing.material.yield_stress / each.max() for each in stresses],
        }
        values = {"mass": results.mass, "frequency": results.frequencies[0]}
        values |= {output: min(by_case) for output, by_case in factors.items()}
        values["structural_mass"] = results.mass - self.wing.fuel
        values |= {f"frequency_{i}": f for i, f in enumerate(results.frequencies[1:], start=2)}
        if len(self.wing.cases) > 1:
            for output, by_case in factors.items():
                names = (f"{output}_{case}" for case in self.wing.cases)
                values.update(zip(names, by_case, strict=True))
        return {name: float(value) for name, value in values.items()}

    def _note(self, model: WingModel, element: int, case: int) -> str:
        names = list(self.wing.cases)
        return model.describe(element) + (f", in case {names[case]}" if len(names) > 1 else "")


def _compact(shape: Floats) -> Floats:
    """Scale a shape so that its largest component is 1. Three digits are enough to draw it."""
    return np.asarray(shape / shape.flat[np.abs(shape).argmax()], np.float16)
