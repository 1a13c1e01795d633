"""Shells and beams under one numbering: the E shell elements, and then the beams."""

import numpy as np
from scipy import sparse

from aeroloop.base.arrays import Floats, Ints
from aeroloop.data.answer import Member
from aeroloop.data.quads import CENTRE, unit
from aeroloop.data.shell_model import ShellModel


class Places:
    """Says which part an element is in, and where a shape buckles.

    Attributes:
        part: Each element's index in `members`, which are the parts and then the sections.
    """

    def __init__(self, model: ShellModel) -> None:
        self.model, beams = model, model.beams
        sized = [(p.name, p.thickness) for p in model.parts]
        sized += [(s.name, s.area) for s in beams.sections]
        self.members = [Member(next(iter(variables), ""), name) for name, variables in sized]
        self.part: Ints = np.append(model.part, len(model.parts) + beams.section).astype(int)
        self.yield_stress: Floats = np.append(model.materials[:, 3], beams.materials[:, 3])
        cells = model.quads.cells
        normals = unit(model.quads.normals(CENTRE, CENTRE)).repeat(cells.shape[1], axis=1)
        columns = 3 * cells[..., None] + np.arange(3)
        self._across = sparse.csr_array(
            (normals.ravel(), columns.ravel(), 3 * np.arange(cells.size + 1)),
            (cells.size, model.quads.points.size),
        )

    def member(self, element: int, case: str) -> Member:
        return self.members[int(self.part[element])]._replace(case=case)

    def describe(self, element: int, case: str) -> str:
        model, (variable, part, *_) = self.model, self.member(element, case)
        beam = element - len(model.quads)
        where = model.locate(element) if beam < 0 else model.beams.labels[beam]
        return f"{part} ({variable or 'fixed'}), {where}" + (
            f", in case {case}" if len(model.cases) > 1 else ""
        )

    def buckled(self, shape: Floats) -> int:
        """The element that moves the most across itself."""
        beams = self.model.beams
        swaying = np.linalg.norm(np.cross(shape[beams.ends], beams.axes[:, :1]), axis=-1)
        # A stiffener moves as the skin does, so it counts only if it moves clearly more.
        moving = np.abs(self._deflections(shape)).mean(axis=1), swaying.mean(axis=1) / 2
        return int(np.concatenate(moving).argmax())

    def elements_per_half_wave(self, shape: Floats) -> float:
        """Of a buckle in the shells. A sine that turns by a from one node to the next has
        differences and sums whose squares are in the ratio tan²(a / 2).
        """
        order = self.model.quads.order
        grids = self._deflections(shape).reshape(-1, order + 1, order + 1)
        pairs = (grids[:, 1:], grids[:, :-1]), (grids[..., 1:], grids[..., :-1])
        differences, sums = (sum(((a + s * b) ** 2).sum() for a, b in pairs) for s in (-1, 1))
        turn = 2 * np.arctan2(np.sqrt(differences), np.sqrt(sums))
        return float(np.pi / (order * turn)) if turn else np.inf

    def _deflections(self, shape: Floats) -> Floats:
        return np.reshape(self._across @ shape.ravel(), self.model.quads.cells.shape)
