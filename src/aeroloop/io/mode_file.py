"""What `aeroloop modes` writes: modes on a surface, for aeroloop, ParaView, TAU and the eye."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..base.errors import InputError
from ..data.modes import Modes
from ..data.series import Series
from ..data.surface import Surface, require_shape
from .storage import create_hdf5, open_hdf5
from .writing import atomic

if TYPE_CHECKING:
    from ..aeroelastic.spline.surface_modes import SurfaceModes

KIND = "mode file"
SUFFIXES = (".h5", ".vtu")


def mode_files(out: Path) -> list[Path]:
    """Name the files that `write_modes` writes for any surface, the picture last."""
    if out.suffix.lower() in SUFFIXES:
        return [out, out.with_suffix(".png")]
    if out.suffix[1:].isalpha() and not out.is_dir():
        raise InputError(f"{out}: modes cannot be written so. Give a .h5 or .vtu file or a folder.")
    return [out / f"modes{suffix}" for suffix in (*SUFFIXES, ".png")]


def write_modes(out: Path, modes: "SurfaceModes", grid: Series) -> list[Path]:
    """Write one file or a folder of them, there also in the form that the grid's solver reads."""
    from ..aeroelastic.spline.picture import draw_modes
    from .paraview import write_surface

    *files, picture = mode_files(out)
    shapes = {f"mode_{n}": shape for n, shape in zip(modes.numbers, modes.shapes, strict=True)}
    for path in files:
        if path.suffix.lower() == ".h5":
            _write_mode_file(path, modes, grid)
        else:
            write_surface(path, KIND, modes.surface, shapes)
    if len(files) > 1 and (write := getattr(grid, "write_deformation", None)):
        files += [write(out / name, shape) for name, shape in shapes.items()]
    with atomic(picture, KIND) as scratch:
        scratch.write_bytes(draw_modes(modes).image)
    return [*files, picture]


def _write_mode_file(path: Path, modes: "SurfaceModes", grid: Series) -> None:
    arrays = {name: getattr(modes, name) for name in ("frequencies", "masses", "numbers")}
    with create_hdf5(path, "modes", KIND) as file:
        for name, array in {**vars(modes.surface), **arrays, "point_ids": grid.point_ids}.items():
            if array is not None:
                file[name] = array


def read_mode_file(path: Path) -> Modes:
    with _arrays(path) as array:
        points, shapes = array["points"], array["modes"]
        require_shape("modes", shapes, (len(array["frequencies"]), len(points), 3))
        node_ids, facts = np.arange(1, len(points) + 1), (array.get("masses"), array["numbers"])
        return Modes(node_ids, points, shapes, array["frequencies"], None, *facts)


def read_mode_surface(path: Path) -> Series:
    """Read the surface on which a mode file has its modes."""
    with _arrays(path) as array:
        surface = Surface(array["points"], array["cells"], array["modes"], array.get("upper"))
        return Series.at_rest(str(path), surface, array.get("point_ids"))


@contextmanager
def _arrays(path: Path) -> Iterator[dict[str, Any]]:
    with open_hdf5(path) as file:
        try:
            yield {name: dataset[...] for name, dataset in file.items()}
        except (OSError, KeyError, ValueError) as error:
            raise InputError(f"{path} is damaged ({error}). Write it again.") from None
