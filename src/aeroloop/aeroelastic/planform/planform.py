"""Where each surface point lies on the wing: which side, how far aft and how far out."""

from functools import cached_property

import numpy as np

from ...base.arrays import Bools, Floats
from ...base.errors import InputError
from ...data.surface import Surface
from .cuts import bulge, crossings, profiles
from .frame import Frame
from .grid import PlanformGrid
from .sides import sides_of, wound_upright

STATIONS = 401


class Planform:
    """A wing surface seen from above, in any axes.

    Attributes:
        frame: Which way is aft and which is up. By default, as the surface alone shows.
        axes: The columns of the surface's points that lie along the chord, the span and the height.
        points: The points as aft, along the span and up.
        triangles: Wound so that their normals, in those axes, leave the wing.
        upper, lower: Which points lie on each side. Those on an edge may lie on both.
        xi: Each point's fraction of the local chord.
    """

    def __init__(self, surface: Surface, frame: Frame | None = None) -> None:
        self.frame = frame or Frame.of(surface)
        self.axes = list(self.frame.columns)
        self.points = self.frame.turned(surface.points)
        self.triangles, one_sided = wound_upright(self.points, surface.triangles)
        sides = sides_of(self.points, self.triangles)
        unmarked = one_sided and surface.upper is None
        if unmarked and bulge(profiles(self.points, self.triangles, sides)) < 0:
            raise InputError(
                f"The surface is a lower side alone, since {self.frame}. Export the suction side "
                "too, or mark it with `upper`."
            )
        up, down = (
            np.isin(np.arange(len(self.points)), self.triangles[sides == sign]) for sign in (1, -1)
        )
        self.upper: Bools = up if surface.upper is None else surface.upper
        self.lower: Bools = down | ~self.upper
        if self.upper.sum() < 3:
            raise InputError("The surface has no suction side. Check `upper`, or leave it out.")
        self.stations, self.leading, self.trailing = self._outline()
        nose, tail = self.edges_at(self.y)
        self.xi: Floats = np.clip((self.points[:, 0] - nose) / np.maximum(tail - nose, 1e-30), 0, 1)

    @property
    def y(self) -> Floats:
        return self.points[:, 1]

    @cached_property
    def is_section(self) -> bool:
        """Whether this is an aerofoil, one cell wide."""
        across = (self.y - self.y.min()) / np.ptp(self.y)
        return bool((abs(across - across.round()) < 1e-3).all())

    @property
    def is_full_span(self) -> bool:
        return not self.is_section and min(-self.y.min(), self.y.max()) > np.ptp(self.y) / 3

    @property
    def tip(self) -> float:
        """Where the tip is; on a full span, the one at positive y."""
        outer = self.is_full_span or self.y.max() >= -self.y.min()
        return float(self.y.max() if outer else self.y.min())

    @property
    def root(self) -> float:
        """The plane of symmetry y = 0 if the wing starts near it, and otherwise its inner end."""
        inner = float(self.y.min() + self.y.max() - self.tip)
        return 0.0 if self.is_full_span or abs(inner) < abs(self.tip) / 3 else inner

    def edges_at(self, y: Floats) -> tuple[Floats, Floats]:
        """The x of the leading and the trailing edge at these stations."""
        return np.interp(y, self.stations, self.leading), np.interp(y, self.stations, self.trailing)

    def grid(self, xi: Floats, y: Floats) -> PlanformGrid:
        """A grid on both sides, with nodes at these rising chord fractions and span stations."""
        return PlanformGrid(xi, y, self.xi, self.y, self.upper, self.lower)

    def fitted_grid(self, chordwise: int, spanwise: int) -> PlanformGrid:
        """A grid that is fine where the mesh is, such as at the leading edge and the shock."""
        return self.grid(
            _following(self.xi[self.upper], chordwise),
            _following(self.y, 2 if self.is_section else spanwise),
        )

    def _outline(self) -> tuple[Floats, Floats, Floats]:
        """Cut the mesh at many stations, and keep the foremost and hindmost point of each cut."""
        stations = np.linspace(self.y.min(), self.y.max(), STATIONS)
        station, _, crossed = crossings(self.points, self.triangles, stations)
        x = crossed[:, 0]
        leading, trailing = np.full(STATIONS, np.inf), np.full(STATIONS, -np.inf)
        np.minimum.at(leading, station, x)
        np.maximum.at(trailing, station, x)
        # A rounded tip or a fuselage leaves stations with no chord.
        real = trailing - leading > 0.05 * (trailing - leading).max()
        return stations[real], leading[real], trailing[real]


def _following(values: Floats, count: int) -> Floats:
    """Nodes that follow the density of `values`, blended with even ones so that none coincide."""
    even = np.linspace(0, 1, count)
    nodes: Floats = 0.7 * np.quantile(values, even) + 0.3 * (values.min() + even * np.ptp(values))
    return nodes
