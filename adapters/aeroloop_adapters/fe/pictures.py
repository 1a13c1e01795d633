"""Shows a solved model: pictures that need no graphics driver, and a file for ParaView."""

from pathlib import Path

import meshio
import numpy as np

from aeroloop.base.arrays import Tree
from aeroloop.data.quads import AROUND
from aeroloop.data.shell_model import ShellModel
from aeroloop.io.writing import atomic
from aeroloop.report.blocks import Picture

from .painter import Painter

# Shapes are drawn with their largest motion at these shares of the model's length.
MODE_SIZE = 0.1
BUCKLE_SIZE = 0.006


def write_vtk(model: ShellModel, shapes: Tree, path: Path) -> None:
    """Write the mesh with every result on it, in the model's units. Beams are lines."""
    cells, sized = model.quads.cells, model.sized(shapes["variables"])
    fields = {"displacement": shapes.get("displacement"), "buckling": shapes.get("buckle")}
    fields |= {f"mode_{i}": mode for i, mode in enumerate(shapes["modes"], start=1)}
    on_nodes = {name: f.astype(np.float32) for name, f in fields.items() if f is not None}
    on_cells = {"thickness": np.pad(sized.thickness, (0, len(model.beams)))}
    if len(model.beams):
        on_cells["area"] = np.pad(sized.areas, (len(cells), 0))
    if "stress" in shapes:
        on_cells["von_mises"] = shapes["stress"]
    on_cells |= shapes.get("margins", {})
    kind = "quad9" if model.quads.order == 2 else "quad"
    blocks = [(kind, cells[:, AROUND[cells.shape[1]]]), ("line", model.beams.ends)]
    by_block = {
        name: [block for block in np.split(values, [len(cells)]) if len(block)]
        for name, values in on_cells.items()
    }
    mesh = meshio.Mesh(model.quads.points, [b for b in blocks if len(b[1])], on_nodes, by_block)
    with atomic(path, "picture of a solve") as scratch:
        mesh.write(scratch, "vtu")


def draw(model: ShellModel, shapes: Tree) -> list[Picture]:
    """Draw those results that the model has."""
    painter, values, notes = Painter(model), shapes["values"], shapes["notes"]
    span, pictures = np.ptp(model.quads.points, axis=0).max(), []
    mm, kg, mpa = (" mm", " kg", " MPa") if model.length_unit == "mm" else ("", "", "")
    if len(model.quads):
        thickness = model.sized(shapes["variables"]).thickness
        caption = (
            f"Thickness, with any bonded flange. The mass is {values['mass']:,.5g}{kg}, of which "
            f"{values['structural_mass']:,.5g}{kg} is structure."
        )
        thickness = np.pad(thickness, (0, len(model.beams)), constant_values=np.nan)
        pictures.append(
            painter.opened(thickness[painter.element], _label("Thickness", mm), caption)
        )
    if "displacement" in shapes:
        moved = shapes["displacement"]
        magnified = MODE_SIZE * span / (np.abs(moved).max() or 1)
        caption = (
            f"Displacement, at most {np.linalg.norm(moved, axis=1).max():.4g}{mm}, "
            f"drawn {magnified:.2g} times as large."
        )
        pictures.append(painter.bent({"": moved}, magnified, caption, _label("Displacement", mm)))
        stress, label = shapes["stress"][painter.element], _label("Von Mises stress", mpa)
        caption = "Stress, the highest of any case." + _worst("safety_factor", values, notes)
        pictures.append(painter.opened(stress, label, caption, "YlOrRd"))
    if modes := list(zip(shapes["frequencies"], shapes["modes"], strict=True)):
        named = {f"Mode {n}: {f:.4g} Hz": m.astype(float) for n, (f, m) in enumerate(modes, 1)}
        pictures.append(painter.bent(named, MODE_SIZE * span, "Vibration modes."))
    if "buckle" in shapes:
        buckle = shapes["buckle"].astype(float)
        sizes, label = painter.size(buckle), "Motion, relative to the largest"
        caption = "Buckling." + _worst("load_factor", values, notes)
        motion = BUCKLE_SIZE * span * buckle
        pictures.append(painter.opened(sizes, label, caption, "YlOrRd", motion))
    if margins := shapes.get("margins"):
        caption = (
            "Margins: each part's lowest factor in any case. A grey part has no buckle among those "
            "found, or no stress."
        )
        pictures.append(painter.margins({_title(name): m for name, m in margins.items()}, caption))
    return pictures


def _label(quantity: str, unit: str) -> str:
    return f"{quantity},{unit}" if unit else quantity


def _title(output: str) -> str:
    return output.replace("_", " ").capitalize()


def _worst(output: str, values: Tree, notes: Tree) -> str:
    return f" {_title(output)} {values[output]:.4g}: {notes[output]}." if output in values else ""
