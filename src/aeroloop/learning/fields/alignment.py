"""Puts runs on one surface, in one point order, and refuses those that do not belong there."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from ...aeroelastic.planform.frame import Frame
from ...aeroelastic.planform.planform import Planform
from ...base.arrays import Bools, Floats, Ints
from ...base.errors import InputError
from ...data.condition import CONDITIONS, FREE_STREAM, Condition, free_stream
from ...data.run import Excerpt, Run, Snapshots
from ...data.surface import Surface

# Values that are nearer than this are the same: the incidence in degrees, the others as a share.
SAME = {
    "step": 1e-3,
    "mach": 1e-3,
    "alpha_deg": 5e-3,
    "reynolds": 0.02,
    "chord": 1e-3,
    "speed": 1e-3,
}


def differ(name: str, ours: float | None, theirs: float | None) -> bool:
    if ours is None or theirs is None:
        return False
    return abs(theirs - ours) > SAME[name] * (1 if name == "alpha_deg" else abs(ours))


@dataclass(frozen=True)
class Domain:
    """The surface, time step and flow for which a model holds."""

    surface: Surface
    mode_count: int
    step: float
    mach: float | None
    chord: float | None
    speed: float | None
    alpha_deg: float | None = None
    reynolds: float | None = None

    @classmethod
    def given(cls, run: Run) -> Self:
        return cls(run.surface, run.q.shape[1], run.step, **free_stream(run))

    @property
    def condition(self) -> Condition:
        return Condition.of(self)

    def run(self, name: str, q: Floats, cp: Snapshots, synthetic: bool = False) -> Run:
        """A run of this domain, whose first row is one step from the start."""
        time = self.step * np.arange(1, len(q) + 1)
        return Run(self.surface, time, q, cp, name=name, synthetic=synthetic, **free_stream(self))

    @classmethod
    def of(cls, run: Run) -> Self:
        """The run's domain, with its points sorted so that their given order cannot matter."""
        given = run.surface
        order = np.lexsort((*_nudged(given).T, *given.points.T))
        surface = Surface(
            given.points[order],
            np.argsort(order)[given.cells],
            None if given.modes is None else given.modes[:, order],
            _suction_side(run)[order],
        )
        return replace(cls.given(run), surface=surface)

    def adopt(self, run: Run) -> tuple[Run, Ints]:
        """Return the run on this surface, and the place in the run of each point here."""
        self._check_conditions(run)
        order = self._match(run)
        ours, theirs = self.surface.modes, run.surface.modes
        if ours is not None and theirs is not None:
            gap = abs(theirs[:, order] - ours).max(axis=(1, 2))
            if (gap > 0.01 * abs(ours).max(axis=(1, 2))).any():
                raise InputError(
                    f"{run.name} has other mode shapes than the first training run, so its `q` "
                    "means another motion. Give every run the same modes, at the same scale."
                )
        cp = Excerpt(run.cp, range(run.cp.shape[0]), order)
        return replace(run, surface=self.surface, cp=cp), order

    def _check_conditions(self, run: Run) -> None:
        if run.q.shape[1] != self.mode_count:
            raise InputError(
                f"{run.name} has {run.q.shape[1]} modal amplitudes, and the first training run "
                f"{self.mode_count}. Give one column of `q` for each mode; zeros if it is at rest."
            )
        if differ("step", self.step, run.step):
            raise InputError(
                f"{run.name} has a time step of {run.step:.6g}, and the model's is "
                f"{self.step:.6g}. Resample the run to the model's step."
            )
        self.require_same(run.name, free_stream(run))

    def require_same(self, subject: str, stated: Mapping[str, float | None]) -> None:
        for name in FREE_STREAM:
            if differ(name, ours := getattr(self, name), theirs := stated.get(name)):
                remedy = (
                    f"The model holds for one flow condition: train it on runs at several `{name}`."
                    if name in CONDITIONS
                    else "Give every run in the same units, and with the same reference values."
                )
                raise InputError(
                    f"{subject} has {name} {theirs:g}, and the model {ours:g}. {remedy}"
                )

    def _match(self, run: Run) -> Ints:
        ours, theirs = self.surface.points, run.surface.points
        if len(ours) == len(theirs):
            order: Ints = KDTree(_nudged(run.surface)).query(_nudged(self.surface))[1]
            if abs(theirs[order] - ours).max() <= 1e-4 * np.ptp(ours, axis=0).max():
                return order
        raise InputError(
            f"{run.name} is on another surface ({len(theirs):,} points) than the first training "
            f"run ({len(ours):,}). Export every run on the same undeformed mesh, in one unit."
        )


def mean_cp(run: Run) -> Floats:
    """The time mean, from some twenty snapshots."""
    mean: Floats = run.cp[:: 1 + run.cp.shape[0] // 20].mean(axis=0)
    return mean


def _suction_side(run: Run) -> Bools:
    """The points on which a model is judged. Without cells they are all, unless some are marked."""
    surface = run.surface
    if len(surface.triangles):
        return Planform(surface, Frame.of(surface, mean_cp(run))).upper
    return marked_upper(surface)


def marked_upper(surface: Surface) -> Bools:
    known = surface.upper
    return known if known is not None and known.any() else np.ones(len(surface.points), bool)


def _nudged(surface: Surface) -> Floats:
    """Each point moved a little into its cells, which parts the twins at a sharp trailing edge."""
    triangles = surface.triangles
    if not len(triangles):
        # Taps on both sides may share a position. Those keep their order.
        place = np.unique(surface.points, axis=0, return_inverse=True)[1].ravel()
        order = np.argsort(place, kind="stable")
        earlier = (np.arange(len(place)) - np.searchsorted(place[order], place[order]))[
            np.argsort(order)
        ]
        parted: Floats = surface.points + 1e-6 * (np.ptp(surface.points) or 1) * earlier[:, None]
        return parted
    corners = surface.points[triangles]
    pull = np.zeros_like(surface.points, dtype=float)
    np.add.at(pull, triangles, corners.mean(axis=1, keepdims=True) - corners)
    touching = np.maximum(np.bincount(triangles.ravel(), minlength=len(pull)), 1)
    moved: Floats = surface.points + 1e-3 * pull / touching[:, None]
    return moved
