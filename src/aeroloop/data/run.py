"""A history of modal motion and surface pressure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.errors import InputError
from ..base.hashing import digest
from .condition import Condition
from .surface import Surface, require_finite, require_shape

VALUES_PER_BLOCK = 8_000_000


class Snapshots(Protocol):
    """Rows of pressure that may still lie on disk. A NumPy array qualifies."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice, /) -> Floats: ...


def blocks(snapshots: Snapshots) -> Iterator[tuple[slice, Floats]]:
    """Yield the snapshots a few rows at a time, so that a long run never has to fit in memory."""
    count, width = snapshots.shape
    step = max(1, VALUES_PER_BLOCK // max(width, 1))
    for start in range(0, count, step):
        rows = slice(start, min(start + step, count))
        yield rows, snapshots[rows]


@dataclass(frozen=True)
class Excerpt:
    """Some rows of other snapshots, with their points in another order if `order` is given."""

    whole: Snapshots
    rows: range
    order: Ints | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.rows), self.whole.shape[1]

    def __getitem__(self, rows: slice) -> Floats:
        part = self.rows[rows]
        block = self.whole[part.start : part.stop : part.step]
        return block if self.order is None else block.take(self.order, axis=1)


@dataclass(frozen=True)
class Joined:
    """One set of snapshots followed by another."""

    head: Snapshots
    tail: Snapshots

    @property
    def shape(self) -> tuple[int, ...]:
        return self.head.shape[0] + self.tail.shape[0], self.head.shape[1]

    def __getitem__(self, rows: slice) -> Floats:
        start, stop, step = rows.indices(self.shape[0])
        seam = self.head.shape[0]
        later = self.tail[max(start - seam, 0) : max(stop - seam, 0)]
        return np.vstack([self.head[min(start, seam) : min(stop, seam)], later])[::step]


@dataclass(frozen=True)
class Run:
    """T instants of M modal amplitudes, with the pressure coefficient on N points.

    Attributes:
        time: (T,), in the unit that `chord` / `speed` has.
        q: (T, M). M is 0 if the wing does not move, or its motion is not known.
        cp: (T, N). With fewer rows it is a warm start, and the run is a request to predict.
        predicted_from: The first row that came from a surrogate; None if all were solved.
        synthetic: Whether the pressure comes from an analytic stand-in for a flow solver.
        expected_error, doubts: What the model said of its predicted rows.
    """

    surface: Surface
    time: Floats
    q: Floats
    cp: Snapshots
    mach: float | None = None
    chord: float | None = None
    speed: float | None = None
    name: str = "run"
    predicted_from: int | None = None
    synthetic: bool = False
    alpha_deg: float | None = None
    reynolds: float | None = None
    expected_error: float | None = None
    doubts: Sequence[str] = ()

    def __post_init__(self) -> None:
        require_shape("time", self.time, ("T",))
        require_shape("q", self.q, (len(self.time), "M"))
        require_shape("cp", self.cp, ("T", len(self.surface.points)))
        require_finite("time", self.time)
        require_finite("q", self.q)
        if self.cp.shape[0] > len(self.time):
            require_shape("cp", self.cp, (len(self.time), len(self.surface.points)))
        if self.surface.modes is not None and self.q.shape[1]:
            require_shape("q", self.q, (len(self.time), len(self.surface.modes)))
        if (stalled := np.flatnonzero(np.diff(self.time) <= 0)).size:
            raise InputError(
                f"`time` does not increase at row {stalled[0] + 1}. Sort the snapshots and remove "
                "repeated ones."
            )

    @property
    def condition(self) -> Condition:
        return Condition.of(self)

    def excerpt(self, start: int, stop: int | None = None) -> "Run":
        rows = slice(start, stop)
        cp = Excerpt(self.cp, range(self.cp.shape[0])[rows])
        return replace(self, time=self.time[rows], q=self.q[rows], cp=cp)

    @cached_property
    def contents(self) -> str:
        """The digest of all that a model could learn from the run."""
        surface, pressure = self.surface, [digest(block) for _, block in blocks(self.cp)]
        return digest([surface.points, surface.cells, surface.upper, self.time, self.q, pressure])

    @property
    def step(self) -> float:
        """The time step. Raises `InputError` if it is uneven."""
        steps = np.diff(self.time)
        if not steps.size:
            raise InputError(f"{self.name} has too few snapshots to have a time step. Give more.")
        usual = np.median(steps)
        # Times that were printed with a few digits jitter; a missing snapshot does far more.
        if (uneven := np.flatnonzero(abs(steps - usual) > 0.02 * usual)).size:
            raise InputError(
                f"{self.name} has uneven time steps: {steps[uneven[0]]:g} before row "
                f"{uneven[0] + 1}, and {usual:g} elsewhere. Export snapshots at one fixed step."
            )
        return float(steps.mean())
