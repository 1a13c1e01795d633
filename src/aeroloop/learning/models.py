"""Fits, loads and applies a model of either kind: of a table, or of pressure runs."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..base.errors import InputError
from ..data.run import Run
from ..data.table import Table
from ..io.assembly import load, load_run
from ..io.loading import read_table
from ..io.recognition import existing, own_kind
from ..io.run_file import write_run
from ..io.storage import read_tree
from ..io.writing import require_free
from ..plugin.registry import Registry

if TYPE_CHECKING:
    from pandas import DataFrame

    from .fields.rom import Rom
    from .tables.model import TableModel


def fit(
    data: Any,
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
    """Train on runs or on a table, in files or in any form that `fit_rom` or `fit_table` takes.

    Args:
        plugin: By default ``auto`` for a table and ``hybrid_rom`` for runs.
        out: Where to save the model. Only an earlier model is ever written over.
        reading: Options of `load`, such as `sheet`, or `geometry` and `motion`.
    """
    files, registry = _files(data), registry or Registry.installed()
    apart = all(path.is_dir() or own_kind(path) for path in files)
    groups = [[path] for path in files] if apart else [files]
    read: Any = load if apart or (inputs is None and outputs is None) else read_table
    contents = [read(group, registry=registry, **(reading or {})) for group in groups]
    contents = contents or [*_in_memory(data)]
    if out is not None:
        kind = "model of a table" if isinstance(contents[0], Table) else "ROM"
        require_free(Path(out), kind, [*files, *_files_in(reading)])
    model: TableModel | Rom
    if isinstance(contents[0], Table):
        from ..io.frames import Sourced
        from .tables.fitting import fit_table

        model = fit_table(
            Sourced(contents[0], files[0]) if files else contents[0],
            inputs=inputs,
            outputs=outputs,
            plugin=plugin or "auto",
            settings=settings,
            seed=seed,
            registry=registry,
        )
    else:
        from .fields.fitting import fit_rom

        source = files[0] if files else "The data"
        runs = [content for content in contents if isinstance(content, Run)]
        if len(runs) < len(contents):
            raise InputError(f"{source}: mode shapes cannot be fitted. Give runs or a table.")
        if inputs is not None or outputs is not None:
            raise InputError(f"{source} is a run, not a table. Remove --inputs and --outputs.")
        model = fit_rom(runs, plugin or "hybrid_rom", settings, seed=seed, registry=registry)
    if out is not None:
        model.save(out)
    return model


def load_model(path: str | Path, registry: Registry | None = None) -> "TableModel | Rom":
    """Read a saved model. No code in the file is run."""
    if read_tree(Path(path), "model").get("job") == "buffet":
        from .fields.rom import Rom

        return Rom.load(path, registry)
    from .tables.model import TableModel

    return TableModel.load(path, registry)


def predict(
    model: "str | Path | TableModel | Rom",
    data: Any,
    *,
    out: str | Path | None = None,
    reading: Mapping[str, Any] | None = None,
    seed: int | None = 0,
    registry: Registry | None = None,
) -> "DataFrame | Run":
    """Apply a model: a table gains columns, and a run gains its missing pressure.

    Either may be a file or an object. A column that has the name of a predicted one is kept as
    ``NAME_given``. `seed` is that of a flow's random part, which None leaves out.
    """
    from ..io.frames import Sourced, as_table, beside, write_csv
    from .tables.model import TableModel

    files, saved = _files(data), [model] if isinstance(model, str | os.PathLike) else []
    loaded: Any = load_model(saved[0], registry) if saved else model
    tabular = isinstance(loaded, TableModel)
    if not tabular and not hasattr(loaded, "continued"):
        raise InputError(f"A {type(model).__name__} is no model. Give what `fit` returns or saves.")
    if not files and tabular == isinstance(data, Run):
        raise InputError(f"This model predicts {'a table' if tabular else 'a run'}. Give it one.")
    kind = "table of predictions" if tabular else "predicted run"
    if out is not None:
        require_free(Path(out), kind, [*saved, *files, *_files_in(reading)])
    if not tabular:
        given = load_run({"files": files, **(reading or {})}, registry) if files else data
        run: Run = loaded.continued(given, seed)
        if out is not None:
            write_run(out, run)
        return run
    if out is not None and Path(out).suffix.lower() in (".xlsx", ".xls", ".h5"):
        raise InputError(f"{out}: a table's predictions are written as CSV. End --out in .csv.")
    given = read_table(data, registry=registry, **(reading or {})) if files else data
    table = as_table(given, [column.name for column in loaded.inputs])
    predicted = loaded.predict(Sourced(table, files[0]) if files else table)
    predicted = predicted.astype({predicted.columns[-1]: int})
    if out is not None:
        write_csv(Path(out), kind, beside(table, predicted, as_written=True))
    return beside(table, predicted)


def _files(data: Any) -> list[Path]:
    """The files that `data` names: none, if it is data in memory."""
    named = list(data) if isinstance(data, list | tuple | set | Iterator) else [data]
    return existing(named) if all(isinstance(one, str | os.PathLike) for one in named) else []


def _in_memory(data: Any) -> Sequence[Run | Table]:
    from ..io.frames import as_table

    each = data if isinstance(data, list | tuple) else [data]
    return each if isinstance(each[0], Run) else [as_table(data)]


def _files_in(options: Mapping[str, Any] | None) -> Iterator[str | Path]:
    for value in (options or {}).values():
        if isinstance(value, Mapping):
            yield from _files_in(value)
        elif isinstance(value, str | Path):
            yield value
