"""How a design's stiffness, mass and stress change with its variables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from aeroloop.base.arrays import Floats, Ints
from aeroloop.data.shell_model import SizedModel

from .factor import AT_ONCE
from .structure import Discretisation, Prestress


class Local(NamedTuple):
    """A symmetric matrix, `half` plus its transpose, that acts on some `unknowns` alone."""

    unknowns: Ints
    half: sparse.csr_array

    @classmethod
    def of(cls, rows: Ints, columns: Ints, values: Floats, size: int) -> "Local":
        """Take the entries of the upper triangle."""
        used = np.zeros(size, bool)
        used[rows] = used[columns] = True
        number, shape = used.cumsum() - 1, (int(used.sum()),) * 2
        halved = np.where(rows == columns, values / 2, values)
        half = sparse.csr_array((halved, (number[rows], number[columns])), shape)
        return cls(np.flatnonzero(used), half)

    def times(self, vectors: Floats) -> Floats:
        return np.asarray(self.half @ vectors.T + self.half.T @ vectors.T).T


class Rates:
    """The derivatives of K and M along D `directions` (variables, D) in the space of designs.

    Attributes:
        thickness, areas: (E, D) and (B, D).
        stiffness: That of K along each direction.
        masses: (N, D) those of the nodal masses.
    """

    def __init__(
        self, structure: Discretisation, sized: SizedModel, directions: sparse.csr_array
    ) -> None:
        self.structure, self.sized, model = structure, sized, sized.model
        beams, names = model.beams, list(sized.variables)
        self.thickness = _table([p.thickness for p in model.parts], names)[model.part] @ directions
        self.areas = _table([s.area for s in beams.sections], names)[beams.section] @ directions
        by_thickness = structure.assembly.stiffness_rates(sized.thickness) @ self.thickness.tocsc()
        by_area = structure.beams.stiffness_rate(sized.areas)
        self.stiffness = list(self._local(by_thickness, by_area, self.areas))

        count, t, density = len(model.quads.points), sized.thickness, model.materials[:, 2]
        shells = _to_nodes(model.quads.cells, model.quads.areas, count)
        halves = (beams.materials[:, 2] * structure.beams.lengths / 2)[:, None].repeat(2, axis=1)
        self.masses = (shells * density) @ self.thickness
        self.masses += _to_nodes(beams.ends, halves, count) @ self.areas
        self._inertias = (shells * (t**2 * (density / 12 + sized.density / 6))) @ self.thickness

    def geometric(self, prestress: Prestress) -> list[Local]:
        """Each direction's share of G, as far as it makes up each element's size."""
        shells = abs(self.thickness).multiply(1 / self.sized.thickness[:, None]).tocsc()
        beams = abs(self.areas).multiply(1 / self.sized.areas[:, None])
        values = self.structure.assembly.geometric(prestress.shells) @ shells
        return list(self._local(values, prestress.beams, beams))

    def stiffness_work(self, shapes: Floats) -> Floats:
        """(shapes, D) each vᵀ dK v."""
        work = np.empty((len(shapes), len(self.stiffness)))
        for start in range(0, len(shapes), 4 * AT_ONCE):
            rows = slice(start, start + 4 * AT_ONCE)
            columns = np.ascontiguousarray(shapes[rows].T)
            for direction, (unknowns, half) in enumerate(self.stiffness):
                local = columns[unknowns]
                work[rows, direction] = 2 * np.einsum("ij,ij->j", local, half @ local)
        return work

    def mass_work(self, shapes: Floats) -> Floats:
        """(shapes, D) each vᵀ dM v."""
        squares = self.structure.nodal(shapes) ** 2
        moving, turning = squares[..., :3].sum(axis=2), squares[..., 3:].sum(axis=2)
        return np.asarray(moving @ self.masses + turning @ self._inertias)

    def pseudo_loads(self, static: Floats, acceleration: Floats, which: slice) -> Floats:
        """Those that move the structure as some directions do: the added weight, less dK u."""
        weights = sparse.kron(self.masses[:, which], np.pad(acceleration, (0, 3))[:, None])
        loads = np.asarray((weights.T @ self.structure.motions).toarray(order="C"))
        for load, rate in zip(loads, self.stiffness[which], strict=True):
            load[rate.unknowns] -= rate.times(static[rate.unknowns])
        return loads

    def _local(
        self, shells: sparse.csc_array, weights: Floats, shares: sparse.csr_array
    ) -> Iterator[Local]:
        """Join the shells' values (values, D) and the beams' `weights` times `shares` (B, D)."""
        assembly, beams, shares = self.structure.assembly, self.structure.beams, shares.tocsc()
        rows = np.arange(self.structure.size).repeat(np.diff(assembly.pattern.indptr))
        for direction in range(shells.shape[1]):
            own = slice(*shells.indptr[direction : direction + 2])
            slots = shells.indices[own]
            entries = [rows[slots], assembly.pattern.indices[slots], shells.data[own]]
            if (share := shares[:, [direction]]).nnz:
                upper = sparse.triu(beams.matrix(weights * share.toarray()))
                entries = list(map(np.append, entries, (upper.row, upper.col, upper.data)))
            yield Local.of(entries[0], entries[1], entries[2], self.structure.size)


def _table(rules: Sequence[Mapping[str, float]], names: list[str]) -> sparse.csr_array:
    """(rules, variables) how much of each variable each size has."""
    columns = {name: column for column, name in enumerate(names)}
    table = sparse.dok_array((len(rules), len(names)))
    for row, rule in enumerate(rules):
        for name, factor in rule.items():
            table[row, columns[name]] = factor
    return table.tocsr()


def _to_nodes(cells: Ints, shares: Floats, count: int) -> sparse.csc_array:
    starts = cells.shape[1] * np.arange(len(cells) + 1)
    return sparse.csc_array((shares.ravel(), cells.ravel(), starts), (count, len(cells)))
