"""Puts a structure where its surface is: units, scale, axes, mirror image and overlap."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ...base.arrays import Bools, Floats, Ints
from ...base.errors import InputError
from ...data.modes import Modes, StatedUnits
from ...data.surface import Surface
from ...data.units import factor
from ..planform.frame import Frame
from .model_axes import ModelAxes
from .selection import reflection, symmetries
from .settings import ModesOnSurface
from .shape import is_full, spread_evenly

METRES = {unit: factor(unit, "length") for unit in ("m", "cm", "mm", "in", "ft")}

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


def in_surface_axes(
    modes: Modes, points: Floats, wanted: ModesOnSurface
) -> tuple[Modes, ModelAxes]:
    """Convert units and axes. The scale is that of a model at the same speed and density."""
    modes, axes = _in_surface_units(modes, points, wanted)
    turn, rotations = _turn(wanted.axes), modes.rotations
    modes = replace(
        modes,
        points=wanted.scale * nodes_of(modes) @ turn.T + wanted.offset,
        translations=wanted.scale * modes.translations @ turn.T,
        rotations=None if rotations is None else np.linalg.det(turn) * rotations @ turn.T,
        masses=None if modes.masses is None else modes.masses * wanted.scale**5,
    )
    return modes, replace(axes, turn=turn, offset=wanted.offset, scale=wanted.scale)


def _in_surface_units(
    modes: Modes, points: Floats, wanted: ModesOnSurface
) -> tuple[Modes, ModelAxes]:
    """Use the units that the file states, unless `units` says that the file is wrong."""
    nodes, stated, length = nodes_of(modes), modes.units, METRES[wanted.units]
    if stated.points and wanted.units != "m" and not np.isclose(stated.points, length):
        modes = modes.noting(f"Took the structure to be in {wanted.units}, against its file.")
        stated = StatedUnits()
    length = stated.points or length
    motion = stated.translations or length
    mass = factor(wanted.mass_unit, "mass") if wanted.mass_unit else _usual_mass(length)
    if stated.masses and wanted.mass_unit and not np.isclose(stated.masses, mass):
        modes = modes.noting("Left out `mass_unit`, as the file states the unit of its masses.")
    mass = stated.masses or mass
    known = stated.points or "units" in wanted.model_fields_set
    unit = next((name for name in METRES if known and np.isclose(METRES[name], length)), "")
    axes = ModelAxes(unit=unit, kilograms=mass)
    ratio = np.ptp(points, axis=0).max() / (wanted.scale * np.ptp(nodes, axis=0).max() or np.nan)
    if wanted.units == "m" and _fits(ratio) and not _fits(ratio / length):
        modes = modes.noting("The surface is in the structure's own unit, so lengths stay in it.")
        length, motion, mass = 1.0, motion / length, mass / _usual_mass(length)
    elif wanted.units == "m" and (length, motion) != (1, 1):
        modes = modes.noting("Converted the lengths that the file states to metres.")
    modes = replace(
        modes,
        points=length * nodes,
        translations=motion * modes.translations,
        masses=None if modes.masses is None else modes.masses * mass * motion**2,
        units=StatedUnits(),
    )
    return modes, replace(axes, length=length, mass=mass, force=_usual_mass(length) * length)


def _usual_mass(metres: float) -> float:
    """The kilograms that a newton, or a pound of force, accelerates by this length per s^2."""
    imperial = np.isclose(metres, [METRES["in"], METRES["ft"]]).any()
    return (factor("slug", "mass") * METRES["ft"] if imperial else 1) / metres


def _fits(ratio: float) -> bool:
    """Whether the sizes of a surface and a structure agree, one of which may be a half model."""
    return any(SPAN_RATIOS[0] < ratio * halves < SPAN_RATIOS[1] for halves in (1, 2))


def _turn(axes: str) -> Floats:
    named = re.findall(r"([+-]?)([xyz])", axes.lower())
    if sorted(letter for _, letter in named) != list("xyz"):
        raise InputError(f'`axes` is {axes!r}. Name each axis once, as in "x,-z,y".')
    return np.array([float(f"{sign}1") * np.eye(3)["xyz".index(axis)] for sign, axis in named])


def mirrored(modes: Modes, symmetry: str, span: int) -> Modes:
    """Complete a half model. The image of a node keeps its number."""
    nodes, mirror, plane = nodes_of(modes), reflection(span), f"{'xyz'[span]} = 0"
    if is_full(nodes, span):
        raise InputError(
            f"the structure already lies on both sides of {plane}. Leave out `mirror`."
        )
    for number, kind in zip(modes.labels, symmetries(modes, span), strict=True):
        if kind not in (None, symmetry):
            raise InputError(f"mode {number} is {kind} on {plane}. Mirror it so, or leave it out.")
    off = abs(nodes[:, span]) > 1e-6 * np.ptp(nodes, axis=0).max()
    signs = mirror if symmetry == "symmetric" else -mirror

    def both(field: Floats, signs: Floats) -> Floats:
        return np.concatenate([field, field[..., off, :] * signs], axis=-2)

    return replace(
        modes,
        node_ids=np.r_[modes.node_ids, modes.node_ids[off]],
        points=both(nodes, mirror),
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


def require_overlap(nodes: Floats, points: Floats, frame: Frame, wanted: ModesOnSurface) -> None:
    """Raise unless the structure has the surface's size and place, and suggest how it could."""
    sides, extent, span = np.ptp(points, axis=0), np.ptp(nodes, axis=0), frame.columns[1]
    if not extent.any():
        return  # One node carries the surface as a rigid body.
    axis = span if sides[span] >= sides.max() / 2 and extent[span] else int(sides.argmax())
    halves = is_full(nodes, span) - is_full(points, span) if axis == span else 0
    fitting = extent[axis] >= extent.max() / 10
    ratio = sides[axis] / extent[axis] * 2.0**halves if fitting else sides.max() / extent.max()
    alike = SPAN_RATIOS[0] < sides.max() / extent.max() < SPAN_RATIOS[1]
    sized = SPAN_RATIOS[0] < ratio < SPAN_RATIOS[1]
    crossed = not sized and extent.argmax() != sides.argmax()
    if alike and (crossed or _stands_on_edge(nodes, sides, frame)):
        remedy = _turning(extent, sides, wanted)
    elif not sized:
        remedy = _rescaling(ratio, wanted)
    elif _widest_gap(nodes, points) <= FAR * sides.max() and halves >= 0:
        return
    elif halves < 0:
        remedy = 'If it is a half model, set mirror = "symmetric" or "antisymmetric"'
    elif not fitting:
        remedy = _turning(extent, sides, wanted)
    else:
        shift = wanted.offset + _middle(points) - _middle(nodes)
        shift[abs(shift) < 1e-6 * sides.max()] = 0
        remedy = f"Move it with offset = [{', '.join(f'{x:.4g}' for x in shift)}], or set `axes`"
    raise InputError(
        f"the structure ({_box(nodes)}) does not overlap the surface ({_box(points)}). {remedy}. "
        "If both are right as they are, set extrapolate = true."
    )


def _stands_on_edge(nodes: Floats, sides: Floats, frame: Frame) -> bool:
    """Whether most of the structure stands across the wing, as when their up axes differ."""
    aft, span, up = np.ptp(np.quantile(nodes, [0.25, 0.75], axis=0), axis=0)[[*frame.columns]]
    return bool(up > 3 * min(aft, span) and up > max(sides[frame.columns[2]], NEAR * sides.max()))


def _widest_gap(nodes: Floats, points: Floats) -> float:
    """How far the surface gets from the structure, which also fills the space between its nodes."""
    outline = nodes[spread_evenly(nodes, min(len(nodes), 20))]
    between = (outline[:, None] + outline).reshape(-1, 3) / 2
    return float(KDTree(np.vstack([nodes, between])).query(_sample(points))[0].max())


def _turning(extent: Floats, sides: Floats, wanted: ModesOnSurface) -> str:
    """Pair the longest side of the structure with that of the surface, and so on."""
    own = abs(_turn(wanted.axes)).argmax(axis=1)[extent.argsort()[sides.argsort().argsort()]]
    axes = ",".join("xyz"[axis] for axis in own)
    return f'Turn it with axes = "{axes}", and a minus before each that runs the other way'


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
