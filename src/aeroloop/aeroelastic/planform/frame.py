"""Which of a surface's axes run aft, along the span and up."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...base.arrays import Floats, Ints
from ...base.errors import InputError
from ...data.surface import Surface
from .cuts import both_ways, bulge, chord_axis, tail_end
from .direction import Direction
from .sides import area_vectors, sides_of, vertical_axis, wound_upright

LEAST_LIFT = 0.02
LEAST_SUCTION = 0.15  # minus the mean cp; the lower side of a lifting wing has less

NO_CHORD = 'The surface does not show which way the flow runs. Set `aft` in the study, as in "+y".'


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
        cuts = both_ways(points, wound, sides_of(points, wound))
        along = int(_column(aft) == second) if aft else chord_axis(cuts, one_sided)
        chord, span = (second, first) if along else (first, second)
        back = _sign(aft) if aft else tail_end(cuts[along or 0]) * (along is not None)

        assumed, doubt = ["nothing shows which way is aft"] * (not back), None
        lift = None if mean_cp is None else _lift(points, wound, mean_cp)
        if up:
            top = _sign(up)
        elif one_sided:
            top = bulge(cuts[along or 0])
            assumed += ["its one side is taken for the suction side"] * (surface.upper is None)
        else:
            push = lift if surface.upper is None else _lift(points, wound, -1.0 * surface.upper)
            top = int(np.sign(push)) if push and abs(push) > LEAST_LIFT else 0
        assumed += ["nothing shows which way is up"] * (not top)
        if along is None and chord != 0:
            doubt = NO_CHORD
        elif not up and surface.upper is None:
            doubt = _against(top, one_sided, lift, "xyz"[vertical])
        return cls((chord, span, vertical), (back or 1, 1, top or 1), tuple(assumed), doubt)

    def turned(self, vectors: Floats) -> Floats:
        """Express (..., 3) points or displacements as aft, along the span and up."""
        turned: Floats = vectors[..., self.columns] * np.array(self.signs)
        return turned

    def unturned(self, vectors: Floats) -> Floats:
        """The way back from `turned`."""
        return np.asarray(vectors @ self.turned(np.eye(3)).T)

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


def _against(top: int, one_sided: bool, lift: float | None, axis: str) -> str | None:
    """What speaks against the positive axis being up, with the remedy."""
    if top < 0 and not one_sided:
        return (
            f"The mean pressure pushes the wing towards -{axis}, so either that is up or the lift "
            f'is negative. Set up = "-{axis}" or up = "+{axis}" at the top of the study.'
        )
    if one_sided and (top < 0 or (top > 0 and lift is not None and lift / 2 < LEAST_SUCTION)):
        facing = "-+"[top > 0] + axis
        return (
            f"The surface has one side only, which faces {facing} and may be the lower one. If it "
            f'is the suction side, set up = "{facing}" in the study; if not, export the suction '
            "side too."
        )
    return None


def _lift(points: Floats, outward: Ints, cp: Floats) -> float:
    """The pressure force along z, over the planform area of a wing with two sides."""
    shadow = area_vectors(points, outward)[:, 2]
    return float(-2 * shadow @ cp[outward].mean(axis=1) / abs(shadow).sum())
