"""What the wing's three solvers share: the model, the outputs and the pictures."""

from abc import ABC, abstractmethod
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from aeroloop import Answer, Floats, InputError, Values, read_tree, write_tree

from .model.refinement import Refinement
from .model.wing import Design, Results, WingModel
from .settings import Wing

if TYPE_CHECKING:
    from aeroloop import Picture

# Raised whenever a change to the mesh or the method changes answers, so that ledgers notice.
REVISION = 1
SHAPES = "shapes.h5"


class WingSolver(ABC):
    """A subclass supplies `analyse`."""

    def __init__(self, settings: Wing) -> None:
        self.wing = settings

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

    def solve(self, question: Values, folder: Path) -> Answer:
        model, names = self.model_for(question), list(self.wing.cases)
        design = model.design(question)
        results = self.analyse(model, design, folder)
        stresses = [model.patch_stress(case.stress) for case in results.cases]
        safety = [self.wing.material.yield_stress / float(stress.max()) for stress in stresses]
        stability = [float(case.load_factor) for case in results.cases]
        stressed, unstable = int(np.argmin(safety)), int(np.argmin(stability))
        values = {
            "mass": results.mass,
            "frequency": float(results.frequencies[0]),
            "load_factor": stability[unstable],
            "safety_factor": safety[stressed],
            "structural_mass": results.mass - self.wing.fuel,
            **{f"frequency_{i}": float(f) for i, f in enumerate(results.frequencies[1:], start=2)},
        }
        notes = {
            "load_factor": model.describe(model.most_bent(results.cases[unstable].buckle)),
            "safety_factor": model.describe(model.under_patch(int(stresses[stressed].argmax()))),
        }
        if len(names) > 1:
            for output, factors in (("load_factor", stability), ("safety_factor", safety)):
                values |= {f"{output}_{n}": f for n, f in zip(names, factors, strict=True)}
                notes[output] += f", in case {names[int(np.argmin(factors))]}"
        shapes = {
            "refinement": asdict(model.refinement),
            "variables": dict(design.variables),
            "values": values,
            "notes": notes,
            "frequencies": results.frequencies,
            "modes": [_compact(mode) for mode in results.modes],
            "displacement": results.cases[stressed].displacement.astype(np.float32),
            "stress": model.by_element(stresses[stressed]).astype(np.float32),
            "buckle": _compact(results.cases[unstable].buckle),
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


def _compact(shape: Floats) -> Floats:
    """Scale a shape so that its largest component is 1. Three digits are enough to draw it."""
    return np.asarray(shape / shape.flat[np.abs(shape).argmax()], np.float16)
