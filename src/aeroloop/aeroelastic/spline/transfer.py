"""Chooses among a structure's modes, and carries them onto a surface."""

from dataclasses import replace

import numpy as np

from ...base.arrays import Floats, Ints
from ...data.modes import Modes
from ...data.series import twins
from ...data.surface import Surface
from ..planform.frame import Frame
from . import placement
from .attachment import Attachment
from .selection import choose
from .settings import ModesOnSurface
from .shape import frame_of, is_full, spread_evenly
from .surface_modes import SurfaceModes
from .thin_plate import Spline

MOST_NODES = 4000  # in one spline, whose cost grows with the cube of this
STRUCTURES = {"beam": 1, "plate": 2, "solid": 3}


def transfer(modes: Modes, surface: Surface, wanted: ModesOnSurface) -> SurfaceModes:
    points, frame = surface.points, frame_of(surface)
    span = frame.columns[1]
    modes, axes = placement.in_surface_axes(modes, points, wanted)
    modes = choose(modes, wanted, span)
    modes = replace(modes, frequencies=modes.frequencies / wanted.scale)
    if wanted.mirror:
        side = np.sign(placement.nodes_of(modes)[:, span].mean())
        axes = replace(axes, span=span, side=side, mirrored=True)
        modes = placement.mirrored(modes, wanted.mirror, span)
    nodes = placement.nodes_of(modes)
    halved = is_full(nodes, span) and not is_full(points, span)
    if halved and np.ptp(nodes[:, span]) > np.ptp(points[:, span]):
        axes = replace(axes, span=span, side=np.sign(points[:, span].mean()), mirrored=False)
        if modes.masses is not None:
            modes = replace(modes, masses=modes.masses / 2)
            modes = modes.noting("Halved the generalised masses, as the surface is half the model.")
    if (same := _own_points(nodes, points)) is not None:
        modes = modes.of_nodes(same)
        shapes = modes.translations
        return SurfaceModes(replace(surface, modes=shapes), shapes, modes, axes=axes)
    modes, groups = _grouped(modes, surface, frame, wanted)
    attachment = Attachment.of(modes, groups, points, STRUCTURES.get(wanted.structure))
    shapes = attachment.carry(modes)
    modes = modes.noting(*(_described(part.spline) for part in attachment.components))
    return SurfaceModes(replace(surface, modes=shapes), shapes, modes, attachment, axes=axes)


def _own_points(nodes: Floats, points: Floats) -> Ints | None:
    """Where each point stands among the nodes, if the modes need no spline."""
    if nodes.shape == points.shape and abs(nodes - points).max() <= 1e-6 * np.ptp(points):
        return np.arange(len(points))
    return twins(points, nodes) if len(nodes) >= len(points) else None


def _grouped(
    modes: Modes, surface: Surface, frame: Frame, wanted: ModesOnSurface
) -> tuple[Modes, list[Ints]]:
    """Choose the nodes of each component."""
    nodes = placement.nodes_of(modes)
    named = list(wanted.components.values()) or [wanted.nodes or []]
    masks = [placement.numbered(modes.node_ids, ranges) for ranges in named if ranges]
    if not wanted.extrapolate:
        placement.require_overlap(
            nodes[np.any(masks, axis=0)] if masks else nodes, surface.points, frame, wanted
        )
    if not masks and modes.hard_nodes is not None:
        masks = [np.isin(modes.node_ids, modes.hard_nodes)]
        masks[0] &= placement.supporting(nodes, surface) | wanted.extrapolate
    elif not masks:
        masks = [placement.supporting(nodes, surface) | wanted.extrapolate]
        if apart := np.count_nonzero(~masks[0]):
            modes = modes.noting(f"Left out {apart} nodes that lie away from the surface.")
    groups = [np.flatnonzero(mask) for mask in masks]
    if max(map(len, groups)) > MOST_NODES:
        modes = modes.noting(f"Thinned the structure evenly to {MOST_NODES} nodes a spline.")
    return modes, [
        group[spread_evenly(nodes[group], MOST_NODES)] if len(group) > MOST_NODES else group
        for group in groups
    ]


def _described(spline: Spline) -> str:
    how = ["as a rigid body", "as a beam", "as a plate", "in three dimensions"][spline.dimension]
    blind = spline.dimension < 2 and not spline.rotations
    warning = " They have no rotations, so the surface does not twist." if blind else ""
    return f"Splined {len(spline.nodes)} nodes {how}.{warning}"
