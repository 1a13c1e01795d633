"""Puts a structure where its surface is: units, scale, axes, mirror image and overlap."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Bools, Floats, Ints
from ..data.modes import Modes
from ..data.surface import Surface
from ..errors import InputError
from ..files.sources import ModesOnSurface
from .selection import MIRROR, is_full, symmetries

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
KILOGRAMS = {
    "kg": 1,
    "t": 1e3,
    "g": 1e-3,
    "lb": 0.45359237,
    "slinch": 175.126835,
    "slug": 14.593903,
}
# The mass that a newton, or a pound of force, accelerates by one unit of length per second squared.
USUAL_MASS = {"m": 1.0, "cm": 100.0, "mm": 1e3, "in": KILOGRAMS["slinch"], "ft": KILOGRAMS["slug"]}

# Shares of the surface's size.
NEAR = 0.03
FAR = 0.5
SPAN_RATIOS = (0.6, 1.5)


def nodes_of(modes: Modes) -> Floats:
    if modes.points is None:
        raise InputError(
            "there are no node coordinates. Give the bulk data, or a table of node, x, y, z, "
            "as --geometry."
        )
    return modes.points


def in_surface_axes(modes: Modes, wanted: ModesOnSurface) -> Modes:
    """Convert units and axes. The scale is that of a model at the same speed and density."""
    turn, unit = _turn(wanted.axes), METRES[wanted.units]
    length = unit * wanted.scale
    mass = KILOGRAMS[wanted.mass_unit] if wanted.mass_unit else USUAL_MASS[wanted.units]
    rotations = modes.rotations
    return replace(
        modes,
        points=length * nodes_of(modes) @ turn.T + wanted.offset,
        translations=length * modes.translations @ turn.T,
        rotations=None if rotations is None else np.linalg.det(turn) * rotations @ turn.T,
        masses=None if modes.masses is None else modes.masses * mass * wanted.scale**3 * length**2,
    )


def _turn(axes: str) -> Floats:
    named = re.findall(r"([+-]?)([xyz])", axes.lower())
    if sorted(letter for _, letter in named) != list("xyz"):
        raise InputError(f'`axes` is {axes!r}. Name each axis once, as in "x,-z,y".')
    return np.array([float(f"{sign}1") * np.eye(3)["xyz".index(axis)] for sign, axis in named])


def mirrored(modes: Modes, symmetry: str) -> Modes:
    """Complete a half model. The image of a node keeps its number."""
    nodes = nodes_of(modes)
    if is_full(nodes):
        raise InputError("the structure already lies on both sides of y = 0. Leave out `mirror`.")
    for number, kind in zip(modes.labels, symmetries(modes), strict=True):
        if kind not in (None, symmetry):
            raise InputError(f"mode {number} is {kind} on y = 0. Mirror it so, or leave it out.")
    off = abs(nodes[:, 1]) > 1e-6 * np.ptp(nodes, axis=0).max()
    signs = MIRROR if symmetry == "symmetric" else -MIRROR

    def both(field: Floats, signs: Floats) -> Floats:
        return np.concatenate([field, field[..., off, :] * signs], axis=-2)

    return replace(
        modes,
        node_ids=np.r_[modes.node_ids, modes.node_ids[off]],
        points=both(nodes, MIRROR),
        translations=both(modes.translations, signs),
        rotations=None if modes.rotations is None else both(modes.rotations, -signs),
        masses=None if modes.masses is None else 2 * modes.masses,
    )


def numbered(node_ids: Ints, ranges: Sequence[int | str]) -> Bools:
    """Mark the nodes in a list such as ``[7, "1000-1999"]``."""
    kept = np.zeros(len(node_ids), bool)
    for item in ranges:
        ends = re.fullmatch(r"\s*(\d+)\s*(?:(?:-|:|thru)\s*(\d+))?\s*", str(item), re.IGNORECASE)
        if not ends:
            raise InputError(f'{item!r} names no nodes. Write a number, or a range like "10-19".')
        kept |= (int(ends[1]) <= node_ids) & (node_ids <= int(ends[2] or ends[1]))
    if not kept.any():
        raise InputError(
            f"no node is numbered {', '.join(map(str, ranges))}. Choose among "
            f"{node_ids.min()} to {node_ids.max()}."
        )
    return kept


def supporting(nodes: Floats, surface: Surface) -> Bools:
    """Mark the nodes that lie near the surface or are the nearest to some part of it.

    The others belong to components that the surface lacks, such as engines or a fin.
    """
    points, sample = surface.points, _sample(surface.points)
    edges = np.linalg.norm(np.diff(points[surface.cells], axis=1), axis=2)
    reach = max(NEAR * np.ptp(points, axis=0).max(), edges.max(initial=0))
    kept: Bools = np.isfinite(KDTree(sample).query(nodes, distance_upper_bound=reach)[0])
    kept[KDTree(nodes).query(sample)[1]] = True
    return kept


def require_overlap(nodes: Floats, points: Floats, wanted: ModesOnSurface) -> None:
    """Raise unless the structure has the surface's size and place, and suggest how it could."""
    sides, extent = np.ptp(points, axis=0), np.ptp(nodes, axis=0)
    if not extent.any():
        return  # One node carries the surface as a rigid body.
    axis = 1 if sides[1] >= sides.max() / 2 and extent[1] else int(sides.argmax())
    halves = is_full(nodes) - is_full(points) if axis == 1 else 0
    fitting = extent[axis] >= extent.max() / 10
    ratio = sides[axis] / extent[axis] * 2.0**halves if fitting else sides.max() / extent.max()
    if not SPAN_RATIOS[0] < ratio < SPAN_RATIOS[1]:
        remedy = _rescaling(ratio, wanted)
    elif KDTree(nodes).query(_sample(points))[0].max() <= FAR * sides.max() and halves >= 0:
        return
    elif halves < 0:
        remedy = 'If it is a half model, set mirror = "symmetric" or "antisymmetric"'
    elif not fitting:
        remedy = 'Turn it with `axes`, as in axes = "y,x,z"'
    else:
        shift = wanted.offset + _middle(points) - _middle(nodes)
        remedy = f"Move it with offset = [{', '.join(f'{x:.4g}' for x in shift)}], or set `axes`"
    raise InputError(
        f"the structure ({_box(nodes)}) does not overlap the surface ({_box(points)}). {remedy}. "
        "If both are right as they are, set extrapolate = true."
    )


def _rescaling(ratio: float, wanted: ModesOnSurface) -> str:
    remedy = f"A scale factor of {ratio * wanted.scale:.4g} would fit: set `scale` to it"
    for unit, metres in METRES.items():
        if 0.8 < ratio * METRES[wanted.units] / metres < 1.25:
            remedy += f', or, if the structure is in {unit}, set units = "{unit}"'
    return remedy


def _sample(points: Floats) -> Floats:
    """Enough of the points to stand for the surface, whatever their order."""
    return np.random.default_rng(0).permutation(points)[:20_000]


def _middle(points: Floats) -> Floats:
    return np.asarray((points.min(axis=0) + points.max(axis=0)) / 2)


def _box(points: Floats) -> str:
    ends = zip("xyz", points.min(axis=0), points.max(axis=0), strict=True)
    return ", ".join(f"{axis} {low:.4g} to {high:.4g}" for axis, low, high in ends)
