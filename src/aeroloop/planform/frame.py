"""Which of a surface's axes run aft, along the span and up."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np

from ..arrays import Floats, Ints
from ..data.surface import Surface
from ..errors import InputError
from .cuts import FRACTIONS, profiles
from .sides import FLAT, area_vectors, bulge, sides_of, vertical_axis, wound_upright

Direction: TypeAlias = Literal["x", "y", "z", "+x", "+y", "+z", "-x", "-y", "-z"]

BLUNT = 0.6  # of its greatest thickness; an aerofoil is thinner than this at both ends
SKEW = 0.015  # of the chord; an aerofoil's centroid lies about 0.08 ahead of its middle
LEAST_LIFT = 0.02

NO_CHORD = 'The surface does not show which way the flow runs. Set `aft` in the study, as in "+y".'
LOWER_SIDE = (
    "The surface has one side only, which bulges towards -{0}. If it is the suction side, set "
    'up = "-{0}" in the study; if not, export the suction side too.'
)
PUSHED_DOWN = (
    "The mean pressure pushes the wing towards -{0}, so either that is up or the lift is negative. "
    'Set up = "-{0}" or up = "+{0}" at the top of the study.'
)


@dataclass(frozen=True)
class Frame:
    """The wing's axes. Each is stated by the user, shown by the data, or else the usual one.

    Attributes:
        columns: Those of the surface's points that run aft, along the span and up.
        signs: -1 where such a column runs the other way.
        assumed: What neither the user nor the data said, in words.
        doubt: Why the data speak against the usual axes yet do not show others, with the remedy.
    """

    columns: tuple[int, int, int]
    signs: tuple[int, int, int]
    assumed: tuple[str, ...] = ()
    doubt: str | None = None

    @classmethod
    def of(
        cls,
        surface: Surface,
        mean_cp: Floats | None = None,
        aft: Direction | None = None,
        up: Direction | None = None,
    ) -> Self:
        triangles = surface.triangles
        if not area_vectors(surface.points, triangles).any():
            raise InputError(
                "The surface has no cells that cover a planform. Export the wing with its cells; "
                "a section must be one cell wide."
            )
        vertical = vertical_axis(surface.points, triangles)
        for key, given, wanted in (("up", up, True), ("aft", aft, False)):
            if given and (_column(given) == vertical) != wanted:
                raise InputError(
                    f"`{key}` is {given}, but the wing is thin along {'xyz'[vertical]}. Give "
                    f"{'that axis' if wanted else 'one of the other two axes'}, with its sign."
                )
        first, second = (axis for axis in range(3) if axis != vertical)
        points = surface.points[:, [first, second, vertical]]
        wound, one_sided = wound_upright(points, triangles)
        sides = sides_of(points, wound)
        cuts = [profiles(points[:, order], wound, sides) for order in ([0, 1, 2], [1, 0, 2])]
        along = int(_column(aft) == second) if aft else _chord_axis(cuts, one_sided)
        chord, span = (second, first) if along else (first, second)
        back = _sign(aft) if aft else _tail_end(cuts[along or 0]) * (along is not None)

        assumed, doubt = ["nothing shows which way is aft"] * (not back), None
        if up:
            top = _sign(up)
        elif one_sided:
            top = bulge(surface.points[:, [chord, span, vertical]], wound)
            assumed += ["its one side is taken for the suction side"] * (surface.upper is None)
        else:
            suction = mean_cp if surface.upper is None else -1.0 * surface.upper
            top = 0 if suction is None else _pushed(points, wound, suction)
        assumed += ["nothing shows which way is up"] * (not top)
        if along is None and chord != 0:
            doubt = NO_CHORD
        elif top < 0 and not up and surface.upper is None:
            doubt = (LOWER_SIDE if one_sided else PUSHED_DOWN).format("xyz"[vertical])
        return cls((chord, span, vertical), (back or 1, 1, top or 1), tuple(assumed), doubt)

    def turned(self, vectors: Floats) -> Floats:
        """Express (..., 3) points or displacements as aft, along the span and up."""
        turned: Floats = vectors[..., self.columns] * np.array(self.signs)
        return turned

    @property
    def mirrored(self) -> bool:
        """Whether the span axis runs to port."""
        return bool(np.linalg.det(self.turned(np.eye(3))) < 0)

    @property
    def directions(self) -> dict[str, str]:
        named = (f"{'-+'[s > 0]}{'xyz'[c]}" for c, s in zip(self.columns, self.signs, strict=True))
        return dict(zip(("aft", "span", "up"), named, strict=True))

    def __str__(self) -> str:
        text = "{aft} is aft and {up} is up".format_map(self.directions)
        if self.assumed:
            text += f" ({'; '.join(self.assumed)}: set `aft` or `up` if this is wrong)"
        return text


def _column(direction: Direction) -> int:
    return "xyz".index(direction[-1])


def _sign(direction: Direction) -> int:
    return -1 if direction[0] == "-" else 1


def _chord_axis(cuts: list[Floats], one_sided: bool) -> int | None:
    """Which of two sets of cuts shows aerofoils: curved, thin at both ends and fuller at one."""
    depths = [float(np.median(abs(profile).mean(axis=1))) for profile in cuts]
    if one_sided:
        # A sheet that is bent along its span is curved there too, but has no nose.
        noses = [
            depth > FLAT and _tail_end(p, 2 * SKEW) for depth, p in zip(depths, cuts, strict=True)
        ]
        return int(np.argmax(np.multiply(depths, np.abs(noses)))) if any(noses) else None
    thin = [(p[:, [0, -1]].max(axis=1) < BLUNT * p.max(axis=1))[_full(p)].all() for p in cuts]
    for shown in (thin, [bool(_tail_end(profile)) for profile in cuts]):
        if sum(shown) == 1:
            return shown.index(True)
    return None


def _full(profile: Floats) -> Ints:
    """The cuts that do more than graze an edge."""
    return np.flatnonzero(profile.max(axis=1) >= 0.3 * np.median(profile.max(axis=1)))


def _tail_end(profile: Floats, least: float = SKEW) -> int:
    """1 if the cuts are fuller at their start, -1 if at their end, and otherwise 0."""
    thickness = abs(profile).sum(axis=0)
    skew = thickness @ (0.5 - FRACTIONS) / max(thickness.sum(), 1e-6)
    return int(np.sign(skew)) if abs(skew) > least else 0


def _pushed(points: Floats, outward: Ints, cp: Floats) -> int:
    """The sign of the pressure force along z, or 0 if it is slight."""
    shadow = area_vectors(points, outward)[:, 2]
    lift = -2 * shadow @ cp[outward].mean(axis=1) / abs(shadow).sum()
    return int(np.sign(lift)) if abs(lift) > LEAST_LIFT else 0
