"""Turns solver output into a run file, and a run into files for ParaView."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..base.arrays import Floats
from ..base.errors import InputError
from ..base.progress import track
from ..data.run import Run, Snapshots
from ..plugin.registry import Registry
from ..plugin.settings import validate
from .assembly import load_run
from .recognition import Paths, existing
from .run_file import read_run, write_run
from .sources import RunSource
from .writing import require_free

RUN_SUFFIXES = (".h5", ".hdf5")


def convert(
    paths: Paths, out: str | Path, *, registry: Registry | None = None, **options: Any
) -> Run:
    """Write solver output and its motion, or a run file, to `out`; and return that run.

    Args:
        out: A ``.h5`` run file; or, for ParaView, a ``.pvd`` file or a folder.
        options: The other keys of `RunSource`.
    """
    out, files = Path(out), existing(paths)
    source = validate(RunSource, {"files": files, **options}, "convert")
    modes = [source.modes.file, source.modes.geometry] if source.modes else []
    # A run is solver data, so only a new conversion of the same files replaces it.
    kind = f"conversion of {str(files[0].resolve())!a}"
    _check_target(out, kind, [*files, source.geometry, source.motion, *modes])
    run = load_run(source, registry)
    if out.suffix.lower() in RUN_SUFFIXES:
        with track("Converting snapshots", run.cp.shape[0]) as advance:
            write_run(out, replace(run, cp=_Tracked(run.cp, run.cp.shape, advance)), kind)
        return read_run(out)
    from .paraview import write_series

    write_series(out, run)
    return run


def _check_target(out: Path, kind: str, inputs: list[Path | None]) -> None:
    suffix = out.suffix.lower()
    if suffix[1:].isalpha() and suffix not in (*RUN_SUFFIXES, ".pvd") and not out.is_dir():
        raise InputError(f"{out}: a run cannot be written so. Give a .h5 or .pvd file or a folder.")
    if suffix in (*RUN_SUFFIXES, ".pvd"):
        require_free(out, "ParaView series" if suffix == ".pvd" else kind, inputs)


@dataclass(frozen=True)
class _Tracked:
    snapshots: Snapshots
    shape: tuple[int, ...]
    advance: Callable[[int], None]

    def __getitem__(self, rows: slice) -> Floats:
        block = self.snapshots[rows]
        self.advance(len(block))
        return block
