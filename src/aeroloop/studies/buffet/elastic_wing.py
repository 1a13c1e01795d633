"""The structure of a study, in its own units and its own modes, and how it moves the flow."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...aeroelastic.coupling import FEWEST_STEPS, Structure
from ...aeroelastic.inertia import Inertia
from ...aeroelastic.projection import mean_chord, project
from ...aeroelastic.spline.surface_modes import SurfaceModes
from ...aeroelastic.stations import Stations
from ...base.arrays import Floats
from ...base.errors import InputError
from ...data.modes import Modes
from ...io.mass_table import MassTable
from ...plugin.flow import Advance
from ...plugin.registry import Registry
from .config import BuffetStudy
from .wing import Wing

LARGEST_DISPLACEMENT = 0.25  # over the chord; at this a response has clearly diverged
MOST_LEFT_OVER = 0.1
MASS_TOLERANCE = 0.1
SHORTEST_PERIOD, LONGEST_PERIOD = 8, 400  # the steps that an excitation can cover


@dataclass(frozen=True)
class ElasticWing:
    """M modes, which need not be the K that the ROM was trained on.

    Attributes:
        wing: With these modes, and at the size and time step of the structure.
        size, pace: Its lengths and its times, over the flow's.
        to_trained: (M, K); the ROM's amplitudes are ``q @ to_trained``.
        left_over: (M,) the share of each mode's normal wash that the trained modes cannot give.
        inertia: None if nothing says where the mass lies.
    """

    wing: Wing
    modes: SurfaceModes
    frequencies: Floats
    masses: Floats
    damping: float
    size: float
    pace: float
    to_trained: Floats
    left_over: Floats
    inertia: Inertia | None

    @classmethod
    def of(
        cls, study: BuffetStudy, flow: Wing, modes: SurfaceModes | None, registry: Registry
    ) -> Self:
        """Without `modes` of its own, the structure has those of the `flow`."""
        assert study.response
        wing = flow.scaled(study.scale)
        _ = flow.unit  # refuses a flow without mode shapes or a chord
        modes = modes or _on_surface(wing)
        wing, count = wing.with_modes(modes.shapes), len(modes.shapes)
        inertia = _inertia(study, wing, modes, registry)
        weighed = inertia and inertia.generalised
        defaults = {
            "frequencies": modes.frequencies,
            "masses": weighed if modes.masses is None else modes.masses,
        }
        frequencies, masses = (
            _positive(name, getattr(study.response, name) or default, count)
            for name, default in defaults.items()
        )
        factors: Floats = np.eye(count)
        left_over: Floats = np.zeros(count)
        if (trained := flow.surface.modes) is not None and modes.shapes is not trained:
            passage = mean_chord(wing.planform) / (wing.domain.speed or np.inf)
            reduced = 2 * np.pi * frequencies * passage
            factors, left_over = project(modes.shapes, trained, wing.planform, reduced)
        size = (wing.domain.chord or 1) / (flow.domain.chord or 1)
        pace = wing.domain.step / flow.domain.step
        own = frequencies, masses, study.response.damping
        return cls(wing, modes, *own, size, pace, factors / size, left_over, inertia)

    def structure(
        self,
        pressure: float,
        static: Floats,
        steps: int,
        factor: float = 1,
        kick: float = 0,
        kick_at: int = 0,
    ) -> Structure:
        """One case. `factor` scales the frequencies, and `kick` is over the chord."""
        sizes = kick * self.wing.unit, LARGEST_DISPLACEMENT * self.wing.unit
        own = factor * self.frequencies, self.masses, self.damping
        return Structure(*own, pressure, static, *sizes, steps, kick_at)

    def band(self, study: BuffetStudy) -> list[float]:
        """The reduced frequencies at which the structure may move, as far as they can be run."""
        assert study.response
        if (step := self.wing.reduced_step) is None:
            return []
        cycles = (
            np.outer(study.response.frequency_factors, self.frequencies) * self.wing.domain.step
        )
        ends = np.array([cycles.min() / 2, 1.2 * cycles[cycles * FEWEST_STEPS <= 1].max()])
        return list(2 * np.pi / step * ends.clip(1 / LONGEST_PERIOD, 1 / SHORTEST_PERIOD))

    def driving(self, advance: Advance) -> Advance:
        """Let the ROM's stepping function take this structure's amplitudes."""
        return lambda q: advance(q @ self.to_trained)

    @property
    def doubts(self) -> list[str]:
        """Those of whatever the ROM says about this structure."""
        pairs = zip(self.modes.numbers, self.left_over, strict=True)
        parts = [f"{share:.0%} of mode {n}" for n, share in pairs if share > MOST_LEFT_OVER]
        doubt = (
            f"outside the trained modes lie {', '.join(parts)}, and the flow's damping and "
            "stiffness of that much are missing"
        )
        return [doubt] * bool(parts)

    @property
    def mass_doubts(self) -> list[str]:
        """Those of the loads, if the masses are not the ones that the modes were computed with."""
        ratios = self.inertia.generalised / self.masses if self.inertia else ()
        return [
            f"the point masses give mode {number} {ratio:.3g} times its generalised mass, so its "
            "inertia loads may be off by as much"
            for number, ratio in zip(self.modes.numbers, ratios, strict=False)
            if abs(ratio - 1) > MASS_TOLERANCE
        ]

    @property
    def summary(self) -> list[dict[str, Any]]:
        """The modes. `trained_factors` are the ROM's amplitudes for a unit one of the mode."""
        return [
            {
                "mode": int(number),
                "frequency": float(self.frequencies[n]),
                "mass": float(self.masses[n]),
                "trained_factors": self.to_trained[n].tolist(),
                "left_over": float(self.left_over[n]),
                "doubted": bool(self.left_over[n] > MOST_LEFT_OVER),
            }
            for n, number in enumerate(self.modes.numbers)
        ]


def _on_surface(wing: Wing) -> SurfaceModes:
    points, shapes = wing.surface.points, wing.surface.modes
    assert shapes is not None
    own = Modes(np.arange(1, len(points) + 1), points, shapes, np.full(len(shapes), np.nan))
    return SurfaceModes(wing.surface, shapes, own)


def _positive(name: str, given: Any, count: int) -> Floats:
    if given is None or len(given) != count or not np.greater(given, 0).all():
        raise InputError(f"response.{name}: give a positive number for each of {count} modes.")
    return np.array(given, float)


def _inertia(
    study: BuffetStudy, wing: Wing, modes: SurfaceModes, registry: Registry
) -> Inertia | None:
    if path := study.loads.mass:
        table = MassTable.read(path, modes.axes, registry)
        points = _completed(modes.axes.placed(table.points), wing, study.loads.axis, path)
        masses = table.masses
        if table.radii.any():  # two halves along the chord have a mass's inertia in pitch
            aft = np.eye(3)[wing.planform.axes[0]] * modes.axes.length * modes.axes.scale
            arms = np.outer(table.radii, aft)
            points, masses = np.vstack([points - arms, points + arms]), np.tile(masses / 2, 2)
        return Inertia.of(modes, points, masses)
    if (own := modes.structure.point_masses) is None:
        return None
    return Inertia.of(modes, modes.axes.placed(own[:, :3]), own[:, 3])


def _completed(points: Floats, wing: Wing, axis: float, path: Path) -> Floats:
    """A mass that has only a place along the span lies on the reference axis."""
    planform, frame = wing.planform, wing.planform.frame
    y = frame.turned(points)[:, 1]
    if np.isnan(y).any():
        raise InputError(f"{path}: no column gives the place along the span. Give x, y and z.")
    shares = np.linspace(planform.y.min(), planform.y.max(), 21)
    line = Stations.on(planform, (shares - planform.root) / (planform.tip - planform.root), axis)
    on_axis = np.column_stack([np.interp(y, shares, column) for column in line.centres.T])
    points = np.where(np.isnan(points), frame.unturned(on_axis), points)
    require_near(wing, points, f"{path}: a mass")
    return points


def require_near(wing: Wing, points: Floats, subject: str) -> None:
    """Refuse points that are further from the wing than it is large, as in another unit."""
    own = wing.surface.points
    if (far := abs(points - own.mean(axis=0)).max(axis=1) > 3 * np.ptp(own, axis=0).max()).any():
        place = ", ".join(f"{x:.4g}" for x in points[far.argmax()])
        raise InputError(
            f"{subject} lies at ({place}), far from the wing. Give it in the axes and the unit of "
            "the structure's modes."
        )
