"""Draws each mode on its surface."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ...base.arrays import Floats, Ints
from ...data.surface import Surface
from ...report.blocks import Picture, drawing
from .shape import frame_of

if TYPE_CHECKING:
    from .surface_modes import SurfaceModes

# Right, up and towards the eye, which is behind the wing, above it and a little inboard.
VIEW = np.array([[0.26, 0.97, 0.0], [-0.55, 0.15, 0.82], [0.79, -0.21, 0.57]])
SHOWN_PEAK = 0.12  # of the surface's size
MOST_TRIANGLES = 60_000  # in all panels together


def draw_modes(modes: "SurfaceModes") -> Picture:
    """One panel a mode: the surface at rest in grey, and deflected, coloured by displacement."""
    count = len(modes.shapes)
    columns = min(count, 2 if count < 5 else 3 if count < 13 else 5)
    rows = -(-count // columns)
    kept, triangles = _coarse(modes.surface, max(MOST_TRIANGLES // max(count, 5), 1500))
    turned = frame_of(modes.surface).turned
    points = turned(modes.surface.points[kept])
    with drawing(4 * columns, 2.3 * rows) as figure:
        for place, (shape, peak) in enumerate(zip(modes.shapes, modes.peaks, strict=True)):
            axes = figure.add_subplot(rows, columns, place + 1, aspect="equal")
            _draw(axes, points, triangles, turned(shape[kept]) / (peak or 1))
            hertz = modes.frequencies[place]
            frequency = f", {hertz:.4g} Hz" if np.isfinite(hertz) else ""
            axes.set_title(f"Mode {modes.numbers[place]}{frequency}, peak {peak:.3g}")
        return Picture.of(figure, "Mode shapes, exaggerated, over the surface at rest.")


def _draw(axes: Any, points: Floats, triangles: Ints, shape: Floats) -> None:
    rest = points @ VIEW.T
    moved = (points + SHOWN_PEAK * np.ptp(points, axis=0).max() * shape) @ VIEW.T
    colour = shape[:, abs(shape).max(axis=0).argmax()]
    style = {"cmap": "coolwarm", "vmin": -1, "vmax": 1}
    if len(triangles):
        far_first = triangles[moved[triangles, 2].sum(axis=1).argsort()]
        axes.tripcolor(*rest.T[:2], triangles, 0 * colour, cmap="gray", vmin=-0.6, vmax=0.4)
        axes.tripcolor(*moved.T[:2], far_first, colour, shading="gouraud", **style)
    else:
        axes.scatter(*rest.T[:2], s=2, color="0.6")
        axes.scatter(*moved.T[:2], s=2, c=colour, **style)
    axes.set_axis_off()


def _coarse(surface: Surface, most: int) -> tuple[Ints, Ints]:
    """Merge points on a lattice until few enough triangles remain; return those points and them."""
    kept, triangles = np.arange(len(surface.points)), surface.triangles
    fine, spacing = triangles, np.ptp(surface.points, axis=0).max() / 200
    while len(triangles) > most:
        lattice = np.floor((surface.points - surface.points.min(axis=0)) / spacing) @ [1, 1e3, 1e6]
        _, kept, group = np.unique(lattice, return_index=True, return_inverse=True)
        triangles = Surface(surface.points[kept], group[fine]).triangles
        spacing *= 1.3
    return kept, triangles
