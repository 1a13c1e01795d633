"""The mode source `nastran`: finds the format, and joins results with their model."""

import re
from collections.abc import Callable
from pathlib import Path

import h5py

from aeroloop import InputError, Modes, read_modes

from . import NastranSettings
from .binary import read_hdf5, read_op2
from .bulk import read_bulk
from .printed import read_f06, read_punch
from .results import Results
from .shapes import Shape, only_nodes, opening, reading, stacked
from .systems import Model

DECKS = (".bdf", ".dat", ".nas", ".blk", ".bulk", ".fem")
OP2_OPENING = re.compile(rb"(\x04\0\0\0).{4}\1|(\0\0\0\x04).{4}\2|(\x08\0\0\0).{8}\3", re.DOTALL)
DECK_LINE = re.compile(
    rb"^(BEGIN +BULK|CEND\s*$|SOL +\w+\s*$|INCLUDE +['\"]"
    rb"|(GRID|CORD2[RCS]|CQUAD4|CTRIA3|CBAR|CBEAM|CAERO1|SPLINE\d|MAT1)\*?[ \t,]+\d+[ \t,])",
    re.IGNORECASE | re.MULTILINE,
)


class Nastran:
    def __init__(self, settings: NastranSettings) -> None:
        self.settings = settings

    def recognises(self, path: Path) -> bool:
        return _reader(path) is not None

    def modes(self, path: Path | None) -> Modes:
        with reading(path) as path:
            read = _reader(path) or read_f06
            results = read(path)
            if read is _read_deck:
                return _nodes(results.model)
            modes = stacked(self._shapes(results))
            if len(modes.labels) < results.eigenvalues and not self.settings.static:
                modes = modes.noting(
                    f"{path.name} lists {results.eigenvalues} eigenvalues but only "
                    f"{len(modes.labels)} shapes: it is cut short, or fewer were asked for."
                )
            geometry = self.settings.geometry
            if geometry is None and results.model.nodes:
                return results.model.place(modes, results.local)
        if geometry is None and (geometry := _deck_beside(path)):
            modes = modes.noting(f"Took the nodes from {geometry.name}.")
        if geometry is None:
            return modes
        with reading(geometry):
            model = _model(geometry)
            if _reader(geometry) is None:
                modes = modes.noting("Without bulk data, the shapes are taken to be in basic axes.")
            return model.place(modes, results.local)

    def _shapes(self, results: Results) -> list[Shape]:
        if shapes := results.static if self.settings.static else results.modes:
            return shapes
        held = "no static displacements" if self.settings.static else "no real eigenvectors"
        if results.static:
            held = "static displacements (`static = true` reads them) and no modes"
        elif results.complex:
            held = "only complex eigenvectors, as from a flutter run"
        elif results.eigenvalues and not self.settings.static:
            held = f"{results.eigenvalues} eigenvalues without their shapes"
        raise InputError(
            f"these Nastran results hold {held}. Run SOL 103 with DISPLACEMENT = ALL, and give its "
            "F06, punch or OP2 file."
        )


def _reader(path: Path) -> Callable[[Path], Results] | None:
    start, suffix = opening(path, 65536), path.suffix.lower()
    if start.startswith(b"\x89HDF"):
        try:
            with h5py.File(path, "r", locking=False) as file:
                return read_hdf5 if "NASTRAN" in file else None
        except OSError:
            return None
    if OP2_OPENING.match(start):
        return read_op2 if suffix == ".op2" or b"NASTRAN" in start[:200] else None
    if not start or b"\0" in start:
        return None
    if re.search(rb"^\$(EIGENVECTOR|DISPLACEMENTS|REAL OUTPUT) ", start, re.MULTILINE):
        return read_punch
    if suffix == ".f06" or re.search(rb"N A S T R A N|E I G E N V", start):
        return read_f06
    return _read_deck if suffix in (".bdf", ".nas") or DECK_LINE.search(start) else None


def _read_deck(path: Path) -> Results:
    return Results(model=read_bulk(path))


def _deck_beside(path: Path) -> Path | None:
    names = (path.with_suffix(case(suffix)) for suffix in DECKS for case in (str.lower, str.upper))
    return next((deck for deck in names if _reader(deck) is _read_deck), None)


def _model(path: Path) -> Model:
    if read := _reader(path):
        model = read(path).model
    else:
        other = read_modes(path)
        points = [] if other.points is None else other.points.tolist()
        model = Model(
            {
                n: (0, x, y, z, 0)
                for n, (x, y, z) in zip(other.node_ids.tolist(), points, strict=False)
            }
        )
    _nodes(model)
    return model


def _nodes(model: Model) -> Modes:
    if not model.nodes:
        raise InputError("there is no GRID card. Give the bulk data, or an F06 that echoes it.")
    return only_nodes(*model.positions()).noting("This is a model without results.")
