"""The run file: a `Run` in HDF5."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..base.arrays import Floats
from ..base.errors import InputError
from ..data.condition import FREE_STREAM
from ..data.run import Run, blocks
from ..data.surface import Surface, require_finite
from .storage import StoredArray, create_hdf5, open_hdf5

MOST_POINTS = 5_000_000
MOST_SNAPSHOTS = 1_000_000
MOST_VALUES = 250_000_000  # in any array but cp, which is read in blocks


def read_run(path: str | Path) -> Run:
    """Open a run file. Its pressure stays on disk and is checked as it is read."""
    path = Path(path)
    with open_hdf5(path) as file:
        try:
            return _run(path, file)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except (OSError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged ({error}). Copy or write it again.") from None


def write_run(path: str | Path, run: Run, written_as: str = "") -> None:
    """Write a run file, reading the pressure in blocks."""
    written_as = written_as or ("run" if run.predicted_from is None else "predicted run")
    with create_hdf5(Path(path), "run", written_as) as file:
        for name, array in {**vars(run.surface), "time": run.time, "q": run.q}.items():
            if array is not None:
                file[name] = array
        for name in (*FREE_STREAM, "predicted_from", "synthetic", "expected_error"):
            if getattr(run, name) is not None:
                file.attrs[name] = getattr(run, name)
        if run.expected_error is not None:
            file.attrs["doubts"] = "\n".join(run.doubts)
        cp = file.create_dataset("cp", run.cp.shape, np.float32)
        for rows, block in blocks(run.cp):
            cp[rows] = block


def _run(path: Path, file: h5py.File) -> Run:
    def dataset(name: str) -> h5py.Dataset:
        found = file.get(name)
        if not isinstance(found, h5py.Dataset) or found.dtype.kind not in "biuf" or not found.ndim:
            raise InputError(
                f"there is no numeric array `{name}`. A run file holds points, cells, time, q and "
                "cp; `aeroloop convert` writes one."
            )
        return found

    def array(name: str, dtype: type) -> Any:
        if dataset(name).size > MOST_VALUES:
            raise InputError(f"`{name}` has over {MOST_VALUES:,} values. Export a smaller run.")
        return dataset(name)[...].astype(dtype)

    for name, most in {"points": MOST_POINTS, "time": MOST_SNAPSHOTS}.items():
        if len(dataset(name)) > most:
            raise InputError(f"`{name}` has over {most:,} rows. Export a smaller run.")
    surface = Surface(
        array("points", float),
        array("cells", np.int64),
        array("modes", float) if "modes" in file else None,
        array("upper", bool) if "upper" in file else None,
    )
    q = array("q", float)
    facts: dict[str, Any] = {name: _attribute(file, name) for name in FREE_STREAM}
    predicted_from = file.attrs.get("predicted_from")
    return Run(
        surface,
        array("time", float),
        q[:, None] if q.ndim == 1 else q,
        _StoredPressure(path.absolute(), "cp", dataset("cp").shape),
        name=path.stem,
        predicted_from=None if predicted_from is None else int(predicted_from),
        synthetic=bool(file.attrs.get("synthetic", False)),
        expected_error=_number(file, "expected_error"),
        doubts=str(file.attrs.get("doubts", "")).splitlines(),
        **facts,
    )


def _number(file: h5py.File, name: str) -> float | None:
    if name not in file.attrs:
        return None
    try:
        return float(np.asarray(file.attrs[name]).item())
    except (TypeError, ValueError):
        raise InputError(f"the attribute `{name}` is not one number. Correct it.") from None


def _attribute(file: h5py.File, name: str) -> float | None:
    value = _number(file, name)
    if name == "reynolds" and value in (0, np.inf):  # both are written for inviscid flow
        return None
    low, high = (-180, 180) if name == "alpha_deg" else (0, np.inf)
    if value is not None and not low < value < high:
        wanted = "an angle in degrees" if low else "a positive number"
        raise InputError(f"the attribute `{name}` is {value}. Give {wanted}.")
    return value


class _StoredPressure(StoredArray):
    def __getitem__(self, rows: slice) -> Floats:
        block = super().__getitem__(rows).astype(np.float32, copy=False)
        try:
            require_finite("cp", block, rows.indices(self.shape[0])[0])
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None
        return block
