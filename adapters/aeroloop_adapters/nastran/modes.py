"""The mode source `nastran`, which tells Nastran's files apart by their contents."""

import re
from pathlib import Path

from aeroloop.data.nodal_results import Analysis, NodalResults
from aeroloop.io.mode_reader import ModeReader
from aeroloop.io.reading import opening, opening_text

from . import NastranSettings
from .analyses import eigenproblem
from .bulk import BulkData, cards
from .f06 import read_f06
from .grids import NODE_CARDS, nodes_of
from .hdf5 import is_nastran_hdf5, read_hdf5
from .op2 import read_op2
from .punch import read_punch
from .records import Words

FORMATTED_OP2 = b"X 0123456789ABCDEF"
TEXT_FORMATS = {
    "punch": r"^\$(EIGENVECTOR|DISPLACEMENTS|REAL OUTPUT)\b",
    "f06": (
        r"^(?!\$).*(N A S T R A N|E I G E N V E C T O R|R E A L +E I G E N V|NASTRAN .*PAGE +\d)"
        r"|^ MYSTRAN( Version| *$)|^ +Welcome to .*Nastran"
    ),
    "deck": (
        r"(?i)^ *(BEGIN +BULK|CEND\s*$|SOL +\w+\s*$|INCLUDE +(['\"]|\S+\s*$))"
        r"|^(GRID|CORD[12][RCS]|CQUAD4|CTRIA3|CBAR|CBEAM|CAERO1|SPLINE\d|MAT1)\*?[ \t,]+\d+[ \t,]"
    ),
    "messages": r"^.? ?\*\*\* (USER|SYSTEM) \w+ MESSAGE",  # an F06 too, but decks may quote them
}
# A deck or listing may open with pages of comments, licence or messages.
SEARCHED_BYTES = 250_000


class NastranModes(ModeReader):
    remedy = (
        "Run SOL 103 with DISPLACEMENT = ALL, and give its F06, punch or OP2 file. To use static "
        "displacements as shapes, set static = true."
    )
    decks = (".bdf", ".dat", ".nas", ".blk", ".bulk", ".fem")
    has_local_axes = True

    def __init__(self, settings: NastranSettings) -> None:
        super().__init__(settings)
        if settings.static:
            self.wanted, self.remedy = "static", "Leave out `static`, or give a run of SOL 101."

    def recognises(self, path: Path) -> bool:
        return _format(path) is not None

    def results(self, path: Path) -> NodalResults:
        match _format(path):
            case "op2":
                return read_op2(path)
            case "hdf5":
                return read_hdf5(path)
            case "punch":
                return read_punch(path, self._eigenproblem(path))
            case "deck":
                nodes = nodes_of(cards(BulkData.read(path).bulk, NODE_CARDS))
                return NodalResults(nodes=nodes, is_model=True)
        return read_f06(path)

    def _eigenproblem(self, path: Path) -> Analysis | None:
        witnesses = (self.beside(path, ".f06"), self.beside(path, *self.decks), self.geometry)
        stated = (eigenproblem(opening_text(file, SEARCHED_BYTES)) for file in witnesses if file)
        return next(filter(None, stated), None)


def _format(path: Path) -> str | None:
    start = opening(path)
    if start.startswith(b"\x89HDF"):
        return "hdf5" if is_nastran_hdf5(path) else None
    if Words.of(start) or start.startswith(FORMATTED_OP2):
        return "op2"
    text = opening_text(path, SEARCHED_BYTES)
    return next((name for name, sign in TEXT_FORMATS.items() if re.search(sign, text, re.M)), None)
