"""What a `DataSource` and a `ModeSource` promise."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..base.errors import InputError
from ..data.modes import Modes
from ..data.run import Run, blocks
from ..data.series import Series
from ..data.table import Table
from ..plugin.data_source import DataSource
from ..plugin.mode_source import ModeSource
from .subject import ConformanceError, Subject, require


def _read(subject: Subject, path: Path | None) -> object:
    """Read all of a file, the parts that are left for later included."""
    if subject.entry.kind == "mode_shapes":
        return subject.new(ModeSource).modes(path)
    require(path, "Give `checks` a `sample` file.")
    content = subject.new(DataSource).read([path])
    if isinstance(content, Run | Series):
        list(blocks(content.cp))
    return content


def _recognises(subject: Subject) -> Callable[[Path], bool]:
    source = subject.new(ModeSource if subject.entry.kind == "mode_shapes" else DataSource)
    return lambda path: bool(source.recognises(path))


def knows_its_own_files(subject: Subject, folder: Path) -> None:
    """It must recognise its sample, and decline other files without raising."""
    recognises = _recognises(subject)
    require(not subject.sample or recognises(Path(subject.sample)), "It declined its sample.")
    (folder / "photo.jpg").write_bytes(b"\xff\xd8\xff\xe0" + np.random.default_rng(0).bytes(2000))
    require(not recognises(folder / "photo.jpg"), "It claimed a JPEG picture.")


def reads_data(subject: Subject, folder: Path) -> None:
    """It must return a Run, a Series or a Table."""
    content = _read(subject, subject.sample and Path(subject.sample))
    require(isinstance(content, Run | Series | Table), f"It gave a {type(content).__name__}.")


def reads_modes(subject: Subject, folder: Path) -> None:
    """It must return finite Modes whose arrays agree in shape."""
    modes = _read(subject, subject.sample and Path(subject.sample))
    if not isinstance(modes, Modes):
        raise ConformanceError(f"It gave a {type(modes).__name__}.")
    shape = len(modes.frequencies), len(modes.node_ids), 3
    require(modes.translations.shape == shape, f"`translations` must have the shape {shape}.")
    require(modes.points is None or modes.points.shape == shape[1:], "`points` must be (nodes, 3).")
    require(np.isfinite(modes.translations).all(), "It gave NaN or infinity.")


def explains_damage(subject: Subject, folder: Path) -> None:
    """An empty or truncated file must be read or raise InputError, never another error."""
    if not subject.sample:
        return
    whole = Path(subject.sample).read_bytes()
    for share in (0, 0.3, 0.9):
        copy = folder / Path(subject.sample).name
        copy.write_bytes(whole[: int(share * len(whole))])
        with suppress(InputError):
            if _recognises(subject)(copy):
                _read(subject, copy)


DATA_SOURCE = [knows_its_own_files, reads_data, explains_damage]
MODE_SOURCE = [knows_its_own_files, reads_modes, explains_damage]
