"""A thin-walled structure as every finite element solver takes it, whoever made it.

Its numbers are in consistent units of its source's choice. It has E shell elements and N nodes,
and freedom k of node n has the number 6 n + k.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import isfinite
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import sparse

from ..base.arrays import Bools, Floats, Ints
from ..base.errors import InputError, SolveError, suggest
from .fittings import Beams, Body, Link, Spring, carried
from .fittings import Material as Material
from .quads import Quads

KG_PER_TONNE = 1e3
MM_PER_M = 1e3


class Part(NamedTuple):
    """Elements whose thickness is `fixed` plus a multiple of each variable in `thickness`.

    The first variable is the part's own. Pictures lift off the `cover` to show the inside.
    `bending` multiplies the bending stiffness, and 0 makes a membrane. `shear` multiplies the
    transverse shear stiffness, and 0 makes a thin plate, which is rigid in shear.
    """

    name: str
    material: Material
    thickness: Mapping[str, float]
    fixed: float = 0
    cover: bool = False
    bending: float = 1
    shear: float = 1


class Support(NamedTuple):
    """Holds `nodes` rigidly in some `freedoms`: translations 0 to 2, and rotations 3 to 5.

    With `weights` it interpolates instead: it holds their mean motion, and lets them deform.
    """

    nodes: Ints
    weights: Floats | None = None
    freedoms: Sequence[int] = range(6)


class LoadCase(NamedTuple):
    """Nodal `forces` (N, 3), and the `acceleration` (3,) of gravity that pulls on every mass.

    There may be nodal `moments` (N, 3), and `masses` (N,) that this case carries on top of the
    model's own. Those have weight only, and are negative for a lighter case.
    """

    forces: Floats
    acceleration: Floats
    moments: Floats | float = 0
    masses: Floats | float = 0


@dataclass(frozen=True)
class ShellModel:
    """Mesh, parts, masses, supports, loads and stress measure.

    Attributes:
        name: One word, which also names the solvers' files.
        part: (E,) each element's index in `parts`.
        baseline: Each variable's value, unless a design gives one within `limits`.
        spread_masses, point_masses: Non-structural mass, (E,) for each unit of area and (N,).
        patches: (P, 4 E) from values at the stress points to their mean over each stress patch.
        panel_length: The usual distance between the members that hold a wall's edges.
        locate: Says in words where an element lies.
        axes: The axes (3, 3), as rows, of nodes whose supports and links count freedoms in other
            than the global ones. All else is global.
        probes: Named outputs, each the sum of the translations (N, 3) times these factors.
        mass_unit: Multiplies a mass to give the number that is reported.
        length_unit: Its name, if that is known.
        node_ids: (N,) the numbers by which users know the nodes, if not 1 to N.
    """

    name: str
    quads: Quads
    parts: Sequence[Part]
    part: Ints
    baseline: Mapping[str, float]
    limits: tuple[float, float]
    spread_masses: Floats
    point_masses: Floats
    supports: Sequence[Support]
    cases: Mapping[str, LoadCase]
    patches: sparse.csr_array
    panel_length: float
    locate: Callable[[int], str]
    beams: Beams = field(default_factory=Beams)
    springs: Sequence[Spring] = ()
    bodies: Sequence[Body] = ()
    links: Sequence[Link] = ()
    axes: Mapping[int, Floats] = field(default_factory=dict)
    probes: Mapping[str, Floats] = field(default_factory=dict)
    mass_unit: float = KG_PER_TONNE
    length_unit: str = "mm"
    node_ids: Ints | None = None

    @cached_property
    def materials(self) -> Floats:
        """(E, 5) each element's `Material`."""
        return np.reshape([part.material for part in self.parts], (-1, 5))[self.part]

    @cached_property
    def fixed(self) -> Bools:
        """(N, 6) the global freedoms that rigid supports hold. `equations` has the oblique ones."""
        held = self._held.reshape(-1, 2, 3).copy()
        held[list(self.axes)] &= held[list(self.axes)].all(axis=2, keepdims=True)
        return held.reshape(-1, 6)

    @cached_property
    def equations(self) -> sparse.csr_array:
        """(Q, 6 N) sums of global freedoms that links and oblique supports hold at zero."""
        points, blocks = self.quads.points, []
        oblique = self._held & ~self.fixed
        for node in np.flatnonzero(oblique.any(axis=1)).tolist():
            blocks.append(([node], self._turn(node)[oblique[node]]))
        for follower, freedoms, leaders, weights in self.links:
            turns = np.array([self._turn(node) for node in leaders])
            rigid = (turns @ carried(points[leaders] - points[follower])).reshape(-1, 6)
            roots = np.sqrt(weights).ravel()
            fit = (np.linalg.pinv(rigid * roots[:, None], 1e-10) * roots).reshape(6, -1, 6)
            wanted = self._turn(follower)[list(freedoms)]
            if not np.allclose(wanted @ fit.reshape(6, -1) @ rigid, wanted, atol=1e-4):
                number = follower + 1 if self.node_ids is None else self.node_ids[follower]
                raise InputError(
                    f"The nodes that node {number} follows do not determine its motion. If they "
                    "lie on one line, let their rotations count too."
                )
            motion = np.hstack([np.eye(6), -np.einsum("ilj,ljk->ilk", fit, turns).reshape(6, -1)])
            blocks.append(([follower, *leaders], wanted @ motion))
        return self.rows(blocks)

    @cached_property
    def spring_stiffness(self) -> sparse.csr_array:
        """(6 N, 6 N) the stiffness matrix of all springs."""
        strokes = self.rows((s.nodes, s.stretch(self.quads.points)) for s in self.springs)
        return _weighted(strokes, [np.diag(spring.stiffnesses) for spring in self.springs])

    @cached_property
    def body_masses(self) -> sparse.csr_array:
        """(6 N, 6 N) the mass matrix of all bodies."""
        motions = self.rows(([body.node], np.eye(6)) for body in self.bodies)
        return _weighted(motions, [body.matrix() for body in self.bodies])

    @cached_property
    def non_structural_mass(self) -> float:
        on_shells = self.spread_masses @ self.quads.areas.sum(axis=1)
        on_beams = self.beams.spread_masses @ self.beams.lengths(self.quads.points)
        return float(on_shells + on_beams + self.point_masses.sum() + self._mass_of_bodies)

    @cached_property
    def ties(self) -> Floats:
        """(S, 6, N, 3) the sums of translations that each interpolating support holds at zero."""
        points = self.quads.points
        spread = [
            np.bincount(n, w, len(points)) * 1.0 for n, w, _ in self.supports if w is not None
        ]
        return np.reshape([mean_motion(points, w)[1] for w in spread], (-1, 6, *points.shape))

    def sized(self, design: Mapping[str, object]) -> "SizedModel":
        """Give the variables these values. Those left out keep their baseline."""
        x = {name: self._checked(name, v) for name, v in {**self.baseline, **design}.items()}
        beams, count = self.beams, len(self.quads.points)
        thickness = _sizes([(p.name, p.thickness, p.fixed) for p in self.parts], x)[self.part]
        areas = _sizes([(s.name, s.area, s.fixed) for s in beams.sections], x)[beams.section]
        density = self.materials[:, 2] + self.spread_masses / thickness
        masses = self.quads.gather(self.quads.areas * (density * thickness)[:, None])
        masses += self.point_masses
        per_length = areas * beams.materials[:, 2] + beams.spread_masses
        np.add.at(masses, beams.ends, (per_length * beams.lengths(self.quads.points))[:, None] / 2)
        loads = np.zeros((len(self.cases), count, 6))
        for load, (name, case) in zip(loads, self.cases.items(), strict=True):
            falling = np.tile(np.pad(case.acceleration, (0, 3)), count)
            load += (self.body_masses @ falling).reshape(-1, 6)
            load[:, :3] += case.forces + np.outer(masses + case.masses, case.acceleration)
            load[:, 3:] += case.moments
            if not load.any():
                raise InputError(f"cases.{name} has no load. Give it one, or remove it.")
        mass, (forces, moments) = masses.sum() + self._mass_of_bodies, np.split(loads, 2, axis=2)
        return SizedModel(self, x, thickness, density, forces, float(mass), moments, areas)

    @cached_property
    def _held(self) -> Bools:
        held = np.zeros((len(self.quads.points), 6), bool)
        for nodes, weights, freedoms in self.supports:
            held[nodes[:, None], freedoms] |= weights is None
        return held

    @cached_property
    def _mass_of_bodies(self) -> float:
        return sum(body.mass for body in self.bodies)

    def _turn(self, node: int) -> Floats:
        return np.kron(np.eye(2), self.axes[node]) if node in self.axes else np.eye(6)

    def rows(self, blocks: Iterable[tuple[Sequence[int], Floats]]) -> sparse.csr_array:
        """Stack rows that are each given over the freedoms of a few nodes."""
        values, columns, starts = [np.zeros(0)], [np.zeros(0, int)], [0]
        for nodes, rows in blocks:
            freedoms = (6 * np.array(nodes)[:, None] + np.arange(6)).ravel()
            for row in rows:
                kept = np.abs(row) > 1e-13 * np.abs(row).max()
                values.append(row[kept])
                columns.append(freedoms[kept])
                starts.append(starts[-1] + kept.sum())
        shape = (len(starts) - 1, 6 * len(self.quads.points))
        return sparse.csr_array((np.concatenate(values), np.concatenate(columns), starts), shape)

    def _checked(self, name: str, value: object) -> float:
        if name not in self.baseline:
            hint = suggest(name, self.baseline)
            raise InputError(f"The {self.name} has no variable {name!r}. {hint}")
        unit = self.length_unit
        if isinstance(value, bool) or not isinstance(value, Real) or not isfinite(value):
            raise InputError(
                f"{name} = {value!r} is no thickness. Give {unit or 'a number'}, such as "
                f"{name}={self.baseline[name]:g}."
            )
        if not self.limits[0] <= float(value) <= self.limits[1]:
            raise SolveError(
                f"impossible geometry: {name} = {float(value):g} {unit}. On this {self.name} a "
                f"thickness must be from {self.limits[0]:g} to {self.limits[1]:g} {unit}."
            )
        return float(value)


class SizedModel(NamedTuple):
    """One design.

    Attributes:
        density: (E,) including the spread masses.
        forces, moments: (cases, N, 3) including all weight.
        areas: (B,) of the beams.
    """

    model: ShellModel
    variables: Mapping[str, float]
    thickness: Floats
    density: Floats
    forces: Floats
    mass: float
    moments: Floats
    areas: Floats


def _sizes(rules: list[tuple[str, Mapping[str, float], float]], x: Mapping[str, float]) -> Floats:
    sizes = [fixed + sum(k * x[name] for name, k in terms.items()) for _, terms, fixed in rules]
    for (name, _, _), size in zip(rules, sizes, strict=True):
        if size <= 0:
            raise SolveError(f"impossible geometry: {name} would have a size of {size:g}.")
    return np.array(sizes, float)


def _weighted(rows: sparse.csr_array, blocks: list[Floats]) -> sparse.csr_array:
    middle = sparse.block_diag([sparse.csr_array((0, 0)), *blocks], "csr")
    return sparse.csr_array(rows.T @ middle @ rows)


class ShellSource(Protocol):
    """What a shell model comes from. A refinement is plain data that only its source reads."""

    def fingerprint(self) -> dict[str, Any]:
        """Return all that determines the model."""

    def model(self, refinement: Mapping[str, Any]) -> ShellModel: ...

    def refinement(self, factor: float, hot: Mapping[int, float] | None = None) -> dict[str, Any]:
        """Ask for `factor` times as many elements along each direction.

        Given `hot` elements of the unrefined mesh, refine only there, by their own multiples of it.
        """

    def notes(self, sized: SizedModel) -> dict[str, str]:
        """State what is solved, with each case's total load, root moment and reactions."""

    def as_written(self, design: Mapping[str, float]) -> dict[str, float]:
        """Round a design to the digits that the source's file has room for, if it has a file."""
        return dict(design)

    def write_design(self, design: Mapping[str, float], folder: Path) -> list[Path]:
        """Copy any such file into `folder` with this design in it, and return the files."""
        return []


def rigid_motions(points: Floats) -> Floats:
    """(6, N, 3): unit translations, then unit rotations about the origin."""
    axes = np.eye(3)[:, None]
    return np.concatenate([np.broadcast_to(axes, (3, *points.shape)), np.cross(axes, points)])


def mean_motion(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The centre of some points, and the factors (6, N, 3) of the rigid motion that fits theirs.

    Transposed, the same factors spread a force and a moment over the points.
    """
    shares = np.where(np.abs(weights) > 1e-9 * weights.max(), weights, 0)
    shares /= shares.sum()
    centre = shares @ points
    rigid = rigid_motions(points - centre)
    weighted = rigid * shares[:, None]
    inertia = np.tensordot(weighted, rigid, ((1, 2), (1, 2)))
    return centre, np.tensordot(np.linalg.inv(inertia), weighted, 1)
