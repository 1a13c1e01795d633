"""Draws a model as flat facets between neighbouring nodes, from the back to the front."""

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import NullFormatter
from scipy.spatial import KDTree

from aeroloop.base.arrays import Bools, Floats
from aeroloop.data.quads import CENTRE, unit
from aeroloop.data.shell_model import ShellModel
from aeroloop.report.blocks import Picture, drawing

# The viewer is above the model, behind it and a little nearer to its far end.
TOWARDS_VIEWER = unit(np.array([0.62, 0.42, 0.66]))
# The colours of margins run from the lowest to this multiple of it.
MARGIN_RANGE = 4
GREY = "0.8"
NEIGHBOURS = 8


class Painter:
    """A beam is a facet with no width.

    Attributes:
        element: That of each facet, where the beams follow the shells.
    """

    def __init__(self, model: ShellModel) -> None:
        self.points, order, count = model.quads.points, model.quads.order, len(model.quads)
        grid = model.quads.cells.reshape(-1, order + 1, order + 1)
        corners = grid[:, :-1, :-1], grid[:, :-1, 1:], grid[:, 1:, 1:], grid[:, 1:, :-1]
        shells = np.stack(corners, axis=-1).reshape(-1, 4)
        self.facets = np.vstack([shells, model.beams.ends.repeat(2, axis=1)])
        beams = count + np.arange(len(model.beams))
        self.element = np.append(np.arange(count).repeat(order**2), beams)
        self.widths = np.where(self.element < count, 0.25, 1.5)
        # The model's thinnest direction is up, and its longest runs across the page.
        upwards, across, along = np.eye(3)[np.argsort(np.ptp(self.points, axis=0), kind="stable")]
        towards = TOWARDS_VIEWER @ [across, along, upwards]
        places = self.points @ along
        ends = [self.points[places == end].mean(axis=0) for end in (places.min(), places.max())]
        up = unit(np.cross(towards, ends[1] - ends[0]))
        up *= np.sign(up @ upwards)
        self.view = np.column_stack([np.cross(up, towards), up, towards])
        covers = np.array([part.cover for part in model.parts], bool)[model.part]
        covers = covers if covers.any() else _roof(model, upwards)
        self.cover = np.pad(covers, (0, len(beams)))[self.element]
        self._views = {"From above": np.ones_like(self.cover)}
        if self.cover.any() and not self.cover.all():
            self._views["Without the upper skin"] = ~self.cover

    def size(self, motion: Floats) -> Floats:
        return np.asarray(np.linalg.norm(motion, axis=1)[self.facets].mean(axis=1))

    def opened(
        self,
        values: Floats,
        label: str,
        caption: str,
        colours: str = "viridis",
        motion: Floats | float = 0,
    ) -> Picture:
        """The model from above, with and without its upper skin."""
        scale = _scale(Normalize(0, float(np.nanmax(values))), colours)
        with drawing(10, 5.8) as figure:
            panels = figure.subplots(len(self._views), squeeze=False)
            for axes, (title, shown) in zip(panels.flat, self._views.items(), strict=True):
                self._paint(axes, title, motion, scale.to_rgba(values), shown)
            figure.colorbar(scale, ax=panels, label=label, shrink=0.7)
            return Picture.of(figure, caption)

    def margins(self, factors: dict[str, Floats], caption: str) -> Picture:
        """A row for each kind of factor, given by element. The lowest is the darkest red."""
        with drawing(10, 2.4 * len(factors)) as figure:
            rows = figure.subplots(len(factors), len(self._views), squeeze=False)
            for panels, (label, values) in zip(rows, factors.items(), strict=True):
                ticks = np.nanmin(values) * np.geomspace(1, MARGIN_RANGE, 5)
                scale = _scale(LogNorm(ticks[0], ticks[-1]), "RdYlBu")
                for axes, (title, shown) in zip(panels, self._views.items(), strict=True):
                    self._paint(axes, title, 0, scale.to_rgba(values[self.element]), shown)
                bar = figure.colorbar(scale, ax=panels, label=label, extend="max", shrink=0.85)
                bar.set_ticks(list(ticks), labels=[f"{tick:.3g}" for tick in ticks])
                bar.ax.yaxis.set_minor_formatter(NullFormatter())
            return Picture.of(figure, caption)

    def bent(
        self, motions: dict[str, Floats], magnified: float, caption: str, label: str = ""
    ) -> Picture:
        """Each motion over the model's shadow, coloured by its size."""
        with drawing(10, 3.6) as figure:
            for number, (title, motion) in enumerate(motions.items(), start=1):
                axes = figure.add_subplot(*(2, 2, number) if len(motions) > 1 else ())
                values = self.size(motion)
                scale = _scale(Normalize(0, values.max()), "viridis")
                shadow = self.points[self.facets] @ self.view[:, :2]
                if self.cover.any():
                    shadow = shadow[self.cover]
                axes.add_collection(PolyCollection(shadow, color="0.88"))
                shown = np.ones_like(self.cover)
                self._paint(axes, title, motion * magnified, scale.to_rgba(values), shown)
                if label:
                    figure.colorbar(scale, ax=axes, label=label, shrink=0.8)
            return Picture.of(figure, caption)

    def _paint(
        self, axes: Axes, title: str, motion: Floats | float, colours: Floats, shown: Bools
    ) -> None:
        corners = ((self.points + motion) @ self.view)[self.facets[shown]]
        normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
        areas = np.linalg.norm(normals, axis=1)
        facing = np.abs(normals @ unit(np.array([1, 1, 2]))) / np.where(areas, areas, np.inf)
        lit = colours[shown, :3] * np.where(areas, 0.62 + 0.38 * facing, 1)[:, None]
        # The upper skin hides all that it covers, however large its facets are.
        order = np.lexsort([corners[..., 2].mean(axis=1), self.cover[shown]])
        outlines, widths = corners[order, :, :2], self.widths[shown][order]
        axes.add_collection(PolyCollection(outlines, color=lit[order], linewidth=widths))
        axes.set(title=title, aspect="equal", xmargin=0.01, ymargin=0.01)
        axes.autoscale_view()
        axes.set_axis_off()


def _roof(model: ShellModel, upwards: Floats) -> Bools:
    """The level elements that lie above another, for a model that names no cover."""
    quads = model.quads
    normals = quads.normals(CENTRE, CENTRE)[:, 0]
    sizes, normals = 2 * np.sqrt(np.linalg.norm(normals, axis=1)), unit(normals)
    roof = np.abs(normals @ upwards) > 0.6
    if roof.sum() <= NEIGHBOURS:
        return np.zeros(len(quads), bool)
    centres = quads.points[quads.cells[roof]].mean(axis=1)
    plan = centres - np.outer(centres @ upwards, upwards)
    offsets = centres[KDTree(plan).query(plan, NEIGHBOURS)[1]] - centres[:, None]
    heights = np.vecdot(offsets, normals[roof, None]) * np.sign(normals[roof] @ upwards)[:, None]
    roof[roof] = -heights.min(axis=1) > np.maximum(heights.max(axis=1), sizes[roof] / 10)
    return np.asarray(roof)


def _scale(norm: Normalize, colours: str) -> ScalarMappable:
    return ScalarMappable(norm, matplotlib.colormaps[colours].with_extremes(bad=GREY))
