"""Fits, loads and applies a model of either kind: of a table, or of pressure runs."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .data.run import Run
from .data.run_file import write_run
from .data.table import Table
from .errors import InputError
from .files.assembly import load, load_run
from .files.loading import read_table
from .files.recognition import Paths, existing, own_kind
from .registry import Registry
from .storage import read_tree
from .writing import require_free

if TYPE_CHECKING:
    from pandas import DataFrame

    from .buffet.rom import Rom
    from .tabular.model import TableModel


def fit(
    data: Paths,
    *,
    plugin: str | None = None,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    reading: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
) -> "TableModel | Rom":
    """Train on files that hold runs or a table. `fit_table` and `fit_rom` take data in memory.

    Args:
        plugin: By default ``auto`` for a table and ``hybrid_rom`` for runs.
        out: Where to save the model. Only an earlier model is ever written over.
        reading: Options of `load`, such as `sheet`, or `geometry` and `motion`.
    """
    files, registry = existing(data), registry or Registry.installed()
    apart = all(path.is_dir() or own_kind(path) for path in files)
    groups = [[path] for path in files] if apart else [files]
    contents = [load(group, registry=registry, **(reading or {})) for group in groups]
    if out is not None:
        kind = "model of a table" if isinstance(contents[0], Table) else "ROM"
        require_free(Path(out), kind, [*files, *_files_in(reading)])
    model: TableModel | Rom
    if isinstance(contents[0], Table):
        from .tabular.fitting import fit_table
        from .tabular.tables import Sourced

        model = fit_table(
            Sourced(contents[0], files[0]),
            inputs=inputs,
            outputs=outputs,
            plugin=plugin or "auto",
            settings=settings,
            seed=seed,
            registry=registry,
        )
    else:
        from .buffet.fitting import fit_rom

        runs = [content for content in contents if isinstance(content, Run)]
        if len(runs) < len(contents):
            raise InputError(f"{files[0]}: mode shapes cannot be fitted. Give runs or a table.")
        if inputs or outputs:
            raise InputError(f"{files[0]} is a run, not a table. Remove --inputs and --outputs.")
        model = fit_rom(runs, plugin or "hybrid_rom", settings, seed=seed, registry=registry)
    if out is not None:
        model.save(out)
    return model


def load_model(path: str | Path, registry: Registry | None = None) -> "TableModel | Rom":
    """Read a saved model. No code in the file is run."""
    if read_tree(Path(path), "model").get("job") == "buffet":
        from .buffet.rom import Rom

        return Rom.load(path, registry)
    from .tabular.model import TableModel

    return TableModel.load(path, registry)


def predict(
    model: str | Path,
    data: str | Path,
    *,
    out: str | Path | None = None,
    reading: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
) -> "DataFrame | Run":
    """Apply a saved model to a file: a table gains columns, and a run gains its missing pressure.

    A column that has the name of a predicted one is kept as ``NAME_given``.
    """
    from .tabular.model import TableModel
    from .tabular.tables import Sourced, write_csv

    files = existing(data)
    loaded = load_model(model, registry)
    tabular = isinstance(loaded, TableModel)
    if out is not None:
        kind = "table of predictions" if tabular else "predicted run"
        require_free(Path(out), kind, [model, *files, *_files_in(reading)])
    if not isinstance(loaded, TableModel):
        run = loaded.continued(load_run({"files": files, **(reading or {})}, registry))
        if out is not None:
            write_run(out, run)
        return run
    if out is not None and Path(out).suffix.lower() in (".xlsx", ".xls", ".h5"):
        raise InputError(f"{out}: a table's predictions are written as CSV. End --out in .csv.")
    table = read_table(data, registry=registry, **(reading or {}))
    predicted = loaded.predict(Sourced(table, files[0])).astype({"extrapolated": int})
    frame = table.frame.merge(predicted, left_index=True, right_index=True, suffixes=("_given", ""))
    if out is not None:
        write_csv(Path(out), kind, frame)
    return frame


def _files_in(options: Mapping[str, Any] | None) -> Iterator[str | Path]:
    for value in (options or {}).values():
        if isinstance(value, Mapping):
            yield from _files_in(value)
        elif isinstance(value, str | Path):
            yield value
