"""Surface output as a solver left it, before it has been joined with its motion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.errors import InputError
from .condition import FREE_STREAM, free_stream
from .run import Excerpt, Run, Snapshots
from .surface import Surface

JITTER = 0.02  # of a time step: times that were printed with a few digits are no more exact


@dataclass(frozen=True)
class Frames:
    """`Snapshots` that are read one at a time, when asked for."""

    read: Callable[[int], Floats]
    shape: tuple[int, ...]

    def __getitem__(self, rows: slice) -> Floats:
        wanted = range(self.shape[0])[rows]
        block = np.empty((len(wanted), self.shape[1]), np.float32)
        for place, row in enumerate(wanted):
            block[place] = self.read(row)
        return block


@dataclass(frozen=True)
class Series:
    """T snapshots of cp on N points. A grid without a solution is a series with no snapshots.

    Whatever the files do not state is None.

    Attributes:
        name: Names the files in messages.
        cp: (T, N).
        steps: (T,) the solver's step numbers, ascending.
        step_offset: How many more steps had been taken than the number says.
        time: (T,) in seconds.
        time_step: The seconds in one of the solver's steps, as its case states them.
        point_ids: (N,) the numbers of the points in the solver's grid.
        grid_scale: The factor by which the grid's own coordinates have been multiplied.
        positions: Returns the (N, 3) coordinates in one snapshot.
        undeformed: Whether `surface` is known to be at rest; if not, it is the first snapshot's.
        lack: Why the fields of the files give no cp, and the remedy.
        notes: What the reader chose, assumed or left out.
    """

    name: str
    cp: Snapshots
    surface: Surface | None = None
    steps: Ints | None = None
    step_offset: int = 0
    time: Floats | None = None
    time_step: float | None = None
    point_ids: Ints | None = None
    grid_scale: float = 1.0
    positions: Callable[[int], Floats] | None = None
    undeformed: bool = False
    mach: float | None = None
    chord: float | None = None
    speed: float | None = None
    predicted_from: int | None = None
    synthetic: bool = False
    notes: Sequence[str] = ()
    lack: str = ""
    alpha_deg: float | None = None
    reynolds: float | None = None

    @classmethod
    def of(cls, run: Run) -> Self:
        shared = (*FREE_STREAM, "predicted_from", "synthetic")
        facts = {name: getattr(run, name) for name in shared}
        time = run.time[: run.cp.shape[0]]
        surface = run.surface
        if surface.modes is not None and not len(surface.modes):
            surface = replace(surface, modes=None)
        return cls(run.name, run.cp, surface, time=time, undeformed=True, **facts)

    @classmethod
    def at_rest(cls, name: str, surface: Surface, point_ids: Ints | None = None) -> Self:
        """A grid without a solution."""
        cp = np.empty((0, len(surface.points)), np.float32)
        return cls(name, cp, surface, point_ids=point_ids, undeformed=True)

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=[*self.notes, *notes])

    def moves(self) -> bool:
        """Whether the points leave `surface`, judged by a few snapshots."""
        if self.positions is None or self.surface is None:
            return False
        rest, count = self.surface.points, self.cp.shape[0]
        # Unevenly spaced, so that a periodic motion cannot be at rest in all of them.
        rows = {int(share * count) for share in (0, 0.23, 0.59, 0.999)} if count else set()
        least = 2e-6 * abs(rest).max()
        return any(abs(self.positions(row) - rest).max() > least for row in rows)

    def missing_steps(self) -> list[str]:
        """Name the gaps in the step numbers, each as one number or as a range."""
        if self.steps is None or len(self.steps) < 3:
            return []
        if self.time is not None and np.ptp(lags := np.diff(self.time)) < JITTER * lags.mean():
            return []  # A solver that adapts its step writes at even times and uneven steps.
        strides = np.diff(self.steps)
        stride = np.gcd.reduce(strides)
        gaps = np.flatnonzero(strides > stride)
        ends = zip(self.steps[gaps] + stride, self.steps[gaps + 1] - stride, strict=True)
        return [f"{first}" if first == last else f"{first} to {last}" for first, last in ends]

    def between(self, first: int, last: int) -> Self:
        """Keep the steps from `first` to `last`; without step numbers, those rows."""
        steps = np.arange(self.cp.shape[0]) if self.steps is None else self.steps
        rows = np.flatnonzero((first <= steps) & (steps <= last))
        if not rows.size:
            raise InputError(
                f"{self.name} has no step from {first} to {last}. `aeroloop inspect` lists them."
            )
        start, positions, surface = int(rows[0]), self.positions, self.surface
        if positions and surface and not self.undeformed:
            surface = replace(surface, points=positions(start))
        predicted = self.predicted_from
        return replace(
            self,
            cp=Excerpt(self.cp, range(start, start + len(rows))),
            surface=surface,
            steps=None if self.steps is None else self.steps[rows],
            time=None if self.time is None else self.time[rows],
            positions=positions and (lambda row: positions(start + row)),
            predicted_from=None if predicted is None else max(predicted - start, 0),
        )

    def on(self, geometry: "Series") -> Self:
        """Put the snapshots on the undeformed surface of `geometry`, in the order of its points."""
        if geometry.surface is None:
            raise InputError(f"{geometry.name} has no coordinates. Give the grid as the geometry.")
        cp, positions = self.cp, self.positions
        surface, columns = geometry.surface, self._columns(geometry, geometry.surface.points)
        if not len(surface.cells) and self.surface and len(columns) == cp.shape[1]:
            surface = replace(surface, cells=np.argsort(columns)[self.surface.cells])
        return replace(
            self,
            cp=Frames(lambda row: cp[row : row + 1][0, columns], (cp.shape[0], len(columns))),
            surface=surface,
            grid_scale=geometry.grid_scale,
            point_ids=geometry.point_ids if self.point_ids is None else self.point_ids[columns],
            positions=positions and (lambda row: positions(row)[columns]),
            undeformed=True,
            **free_stream(self, geometry),
        )

    def _columns(self, geometry: "Series", points: Floats) -> Ints:
        """Find each point of the geometry among ours: by number, by place, or else by order."""
        if self.point_ids is not None and geometry.point_ids is not None:
            if absent := np.count_nonzero(~np.isin(geometry.point_ids, self.point_ids)):
                raise InputError(
                    f"{self.name} has no value at {absent} of the {len(points)} points of "
                    f"{geometry.name}. Give the grid of this run, and markers that it wrote out."
                )
            return places(geometry.point_ids, self.point_ids)
        same_count = self.cp.shape[1] == len(points)
        if self.surface is not None:
            size = np.ptp(points, axis=0).max()
            apart = abs(self.surface.points - points).max() if same_count else np.inf
            if apart > 1e-6 * size and (found := twins(points, self.surface.points)) is not None:
                return found
            same_count = apart < size / 2 and _alike(self.surface, geometry.surface)
        if not same_count:
            raise InputError(
                f"The {self.cp.shape[1]} points of {self.name} are not the {len(points)} points of "
                f"{geometry.name}. Give that surface at rest, with its points in the same order."
            )
        return np.arange(len(points))


def places(wanted: Ints, among: Ints) -> Ints:
    """Return where each wanted number stands in `among`, which must hold them all."""
    order = np.argsort(among)
    return order[np.searchsorted(among, wanted, sorter=order)]


def twins(points: Floats, among: Floats) -> Ints | None:
    """Return where each point stands in `among`, or None unless each has a twin of its own."""
    from scipy.spatial import KDTree

    reach = 1e-6 * np.ptp(points, axis=0).max()
    found: Ints = KDTree(among).query(points, distance_upper_bound=reach)[1]
    return found if found.max() < len(among) and len(np.unique(found)) == len(found) else None


def _alike(moved: Surface, rest: Surface | None) -> bool:
    """Whether points of the same number are the same point: if so, edges keep their length."""
    if rest is None or not len(cells := rest.cells if len(rest.cells) else moved.cells):
        return True
    lengths = [
        np.linalg.norm(np.diff(s.points[cells], axis=1), axis=2).sum() for s in (moved, rest)
    ]
    return bool(abs(lengths[0] - lengths[1]) < 0.1 * lengths[1])
