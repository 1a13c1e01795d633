"""Shows a solved model: pictures that need no graphics driver, and a file for ParaView."""

from pathlib import Path

import matplotlib
import meshio
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize

from aeroloop.base.arrays import Floats, Ints, Tree
from aeroloop.data.quads import AROUND, unit
from aeroloop.data.shell_model import ShellModel
from aeroloop.io.writing import atomic
from aeroloop.report.blocks import Picture, drawing

# The viewer is above the model, behind it along x and a little further along y.
TOWARDS_VIEWER = unit(np.array([0.62, 0.42, 0.66]))
# Shapes are drawn with their largest motion at these shares of the model's length.
MODE_SIZE = 0.1
BUCKLE_SIZE = 0.006


def write_vtk(model: ShellModel, shapes: Tree, path: Path) -> None:
    """Write the mesh with every result on it, in mm and MPa."""
    cells = model.quads.cells
    kind = "quad9" if model.quads.order == 2 else "quad"
    fields = {"displacement": shapes["displacement"], "buckling": shapes["buckle"]}
    fields |= {f"mode_{i}": mode for i, mode in enumerate(shapes["modes"], start=1)}
    on_nodes = {name: field.astype(np.float32) for name, field in fields.items()}
    thickness = model.sized(shapes["variables"]).thickness
    on_cells = {"thickness": [thickness], "von_mises": [shapes["stress"]]}
    blocks = [(kind, cells[:, AROUND[cells.shape[1]]])]
    mesh = meshio.Mesh(model.quads.points, blocks, on_nodes, on_cells)
    with atomic(path, "picture of a solve") as scratch:
        mesh.write(scratch, "vtu")


def draw(model: ShellModel, shapes: Tree) -> list[Picture]:
    painter, values, notes = _Painter(model), shapes["values"], shapes["notes"]
    thickness = model.sized(shapes["variables"]).thickness
    span, moved = np.ptp(model.quads.points, axis=0).max(), shapes["displacement"]
    magnified = MODE_SIZE * span / np.abs(moved).max()
    buckle = shapes["buckle"].astype(float)
    return [
        painter.opened(
            thickness[painter.element],
            "Thickness, mm",
            f"Thickness. A flange adds to the skin that it is bonded to. {values['mass']:,.5g} kg "
            f"in all, of which {values['structural_mass']:,.5g} kg is structure.",
        ),
        painter.bent(
            {"": moved * magnified},
            painter.size(moved),
            f"Displacement, at most {np.linalg.norm(moved, axis=1).max():,.0f} mm, "
            f"drawn {magnified:.2g} times as large.",
        ),
        painter.opened(
            shapes["stress"][painter.element],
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

    def __init__(self, model: ShellModel) -> None:
        self.points, order = model.quads.points, model.quads.order
        grid = model.quads.cells.reshape(-1, order + 1, order + 1)
        corners = grid[:, :-1, :-1], grid[:, :-1, 1:], grid[:, 1:, 1:], grid[:, 1:, :-1]
        self.facets = np.stack(corners, axis=-1).reshape(-1, 4)
        self.element = np.repeat(np.arange(len(grid)), order**2)
        self.cover = np.array([part.cover for part in model.parts])[model.part[self.element]]
        # The line from the middle of one end to the middle of the other runs across the page.
        y = self.points[:, 1]
        along = self.points[y == y.max()].mean(axis=0) - self.points[y == y.min()].mean(axis=0)
        up = unit(np.cross(TOWARDS_VIEWER, along))
        self.view = np.column_stack([np.cross(up, TOWARDS_VIEWER), up, TOWARDS_VIEWER])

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
        scale = matplotlib.cm.ScalarMappable(Normalize(0, values.max()), colours)
        views = {"From above": np.ones_like(self.cover), "Without the upper skin": ~self.cover}
        with drawing(10, 5.8) as figure:
            panels = figure.subplots(2)
            for axes, (title, shown) in zip(panels, views.items(), strict=True):
                self._paint(axes, title, motion, scale.to_rgba(values), np.flatnonzero(shown))
            figure.colorbar(scale, ax=panels, label=label, shrink=0.7)
            return Picture.of(figure, caption)

    def bent(self, motions: dict[str, Floats], millimetres: Floats | None, caption: str) -> Picture:
        """Each motion over the model's shadow, coloured by its size."""
        everything = np.arange(len(self.facets))
        with drawing(10, 3.6) as figure:
            panels = figure.subplots(*(2, 2) if len(motions) > 1 else (), squeeze=False)
            for axes, (title, motion) in zip(panels.flat, motions.items(), strict=True):
                values = self.size(motion) if millimetres is None else millimetres
                scale = matplotlib.cm.ScalarMappable(Normalize(0, values.max()), "viridis")
                shadow = self.points[self.facets[self.cover]] @ self.view[:, :2]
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
        light = 0.62 + 0.38 * np.abs(normals @ unit(np.array([1, 1, 2])))
        lit = colours[shown, :3] * light[:, None]
        # The upper skin hides all that it covers, however large its facets are.
        order = np.lexsort([corners[..., 2].mean(axis=1), self.cover[shown]])
        outlines = corners[order, :, :2]
        axes.add_collection(PolyCollection(outlines, color=lit[order], linewidth=0.25))
        axes.set(title=title, aspect="equal", xmargin=0.01, ymargin=0.01)
        axes.autoscale_view()
        axes.set_axis_off()
