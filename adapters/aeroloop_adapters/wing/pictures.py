"""Shows a solved wing: pictures that need no graphics driver, and a file for ParaView."""

from pathlib import Path

import matplotlib
import meshio
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize

from aeroloop import Floats, Ints, Picture, Tree, atomic, drawing

from .model.wing import WingModel
from .quads import AROUND, unit

# The viewer is above the wing, behind it and a little outboard.
TOWARDS_VIEWER = unit(np.array([0.62, 0.42, 0.66]))
# Shapes are drawn with their largest motion at these shares of the semi-span.
MODE_SIZE = 0.1
BUCKLE_SIZE = 0.006


def write_vtk(model: WingModel, shapes: Tree, path: Path) -> None:
    """Write the mesh with every result on it, in mm and MPa."""
    cells = model.quads.cells
    kind = "quad9" if model.quads.order == 2 else "quad"
    fields = {"displacement": shapes["displacement"], "buckling": shapes["buckle"]}
    fields |= {f"mode_{i}": mode for i, mode in enumerate(shapes["modes"], start=1)}
    mesh = meshio.Mesh(
        model.quads.points,
        [(kind, cells[:, AROUND[cells.shape[1]]])],
        point_data={name: field.astype(np.float32) for name, field in fields.items()},
        cell_data={
            "thickness": [model.design(shapes["variables"]).thickness],
            "von_mises": [shapes["stress"]],
        },
    )
    with atomic(path, "picture of a solve") as scratch:
        mesh.write(scratch, "vtu")


def draw(model: WingModel, shapes: Tree) -> list[Picture]:
    painter, values, notes = _Painter(model), shapes["values"], shapes["notes"]
    thickness = model.design(shapes["variables"]).thickness
    span, moved = model.wing.planform.semi_span, shapes["displacement"]
    magnified = MODE_SIZE * span / np.abs(moved).max()
    buckle = shapes["buckle"].astype(float)
    return [
        painter.opened(
            painter.by_element(thickness),
            "Thickness, mm",
            f"Thickness. A flange adds to the skin that it is bonded to. {values['mass']:,.0f} kg "
            f"with fuel, {values['structural_mass']:,.0f} kg without.",
        ),
        painter.bent(
            {"": moved * magnified},
            painter.size(moved),
            f"Displacement, at most {np.linalg.norm(moved, axis=1).max():,.0f} mm, "
            f"drawn {magnified:.2g} times as large.",
        ),
        painter.opened(
            painter.by_element(shapes["stress"]),
            "Von Mises stress, MPa",
            f"Stress. Safety factor {values['safety_factor']:.4g}: {notes['safety_factor']}.",
            colours="YlOrRd",
        ),
        painter.bent(
            {
                f"Mode {i + 1}: {hertz:.4g} Hz": MODE_SIZE * span * shapes["modes"][i].astype(float)
                for i, hertz in enumerate(shapes["frequencies"])
            },
            None,
            "Vibration modes.",
        ),
        painter.opened(
            painter.size(buckle),
            "Motion, relative to the largest",
            f"Buckling. Load factor {values['load_factor']:.4g}: {notes['load_factor']}.",
            colours="YlOrRd",
            motion=BUCKLE_SIZE * span * buckle,
        ),
    ]


class _Painter:
    """Draws the mesh as flat facets between neighbouring nodes, from the back to the front."""

    def __init__(self, model: WingModel) -> None:
        self.points, order = model.quads.points, model.quads.order
        grid = model.quads.cells.reshape(-1, order + 1, order + 1)
        corners = grid[:, :-1, :-1], grid[:, :-1, 1:], grid[:, 1:, 1:], grid[:, 1:, :-1]
        self.facets = np.stack(corners, axis=-1).reshape(-1, 4)
        self.element = np.repeat(np.arange(len(grid)), order**2)
        self.lid = np.isin(self.element, model.mesh.of_kind("upper skin", model.mesh.part))
        # The line from the middle of the root to the middle of the tip runs across the page.
        y = self.points[:, 1]
        along = self.points[y == y.max()].mean(axis=0) - self.points[y == 0].mean(axis=0)
        up = unit(np.cross(TOWARDS_VIEWER, along))
        self.view = np.column_stack([np.cross(up, TOWARDS_VIEWER), up, TOWARDS_VIEWER])

    def by_element(self, values: Floats) -> Floats:
        return values[self.element]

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
        """The wing from above, with and without its upper skin."""
        scale = matplotlib.cm.ScalarMappable(Normalize(0, values.max()), colours)
        views = {"From above": np.ones_like(self.lid), "Without the upper skin": ~self.lid}
        with drawing(10, 5.8) as figure:
            panels = figure.subplots(2)
            for axes, (title, shown) in zip(panels, views.items(), strict=True):
                self._paint(axes, title, motion, scale.to_rgba(values), np.flatnonzero(shown))
            figure.colorbar(scale, ax=panels, label=label, shrink=0.7)
            return Picture.of(figure, caption)

    def bent(self, motions: dict[str, Floats], millimetres: Floats | None, caption: str) -> Picture:
        """Each motion over the wing's shadow, coloured by its size."""
        everything = np.arange(len(self.facets))
        with drawing(10, 3.6) as figure:
            panels = figure.subplots(*(2, 2) if len(motions) > 1 else (), squeeze=False)
            for axes, (title, motion) in zip(panels.flat, motions.items(), strict=True):
                values = self.size(motion) if millimetres is None else millimetres
                scale = matplotlib.cm.ScalarMappable(Normalize(0, values.max()), "viridis")
                shadow = self.points[self.facets[self.lid]] @ self.view[:, :2]
                axes.add_collection(PolyCollection(shadow, color="0.88"))
                self._paint(axes, title, motion, scale.to_rgba(values), everything)
            if millimetres is not None:
                figure.colorbar(scale, ax=panels, label="Displacement, mm", shrink=0.8)
            return Picture.of(figure, caption)

    def _paint(
        self, axes: Axes, title: str, motion: Floats | float, colours: Floats, shown: Ints
    ) -> None:
        corners = ((self.points + motion) @ self.view)[self.facets[shown]]
        normals = unit(np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1]))
        lit = (
            colours[shown, :3]
            * (0.62 + 0.38 * np.abs(normals @ unit(np.array([1, 1, 2]))))[:, None]
        )
        # The upper skin hides all that it covers, however large its facets are.
        order = np.lexsort([corners[..., 2].mean(axis=1), self.lid[shown]])
        outlines = corners[order, :, :2]
        axes.add_collection(PolyCollection(outlines, color=lit[order], linewidth=0.25))
        axes.set(title=title, aspect="equal", xmargin=0.01, ymargin=0.01)
        axes.autoscale_view()
        axes.set_axis_off()
