"""The mode source `calculix`, which tells CalculiX's files apart by their contents."""

import re
from pathlib import Path

from aeroloop import Plugin, hookimpl
from aeroloop.base.errors import InputError
from aeroloop.data.nodal_results import NodalResults
from aeroloop.io.mode_reader import ModeReader
from aeroloop.io.reading import opening, opening_text
from aeroloop.plugin.mode_source import ModeFileSettings

from .frd import read_frd
from .keywords import keyword_blocks, nodes_of
from .printed_modes import read_printed_modes

FRD = re.compile(rb" {4}1C.*\n {4}(1U|2C)")
TEXT_FORMATS = {
    "dat": r"^ displacements \(vx,vy,vz|^ {5}(E I G E N V A L U E|B U C K L I N G.*)   O U T P U T",
    "deck": r"(?is)\A\s*(?=\*).*?^ *\*(NODE *(,|$)|INCLUDE *,)",
}


@hookimpl
def aeroloop_mode_shapes() -> list[Plugin]:
    summary = "CalculiX .frd and .dat results, with the nodes of a deck."
    return [Plugin("calculix", summary, CalculixModes, ModeFileSettings)]


class CalculixModes(ModeReader):
    remedy = "Run a *FREQUENCY step with U under *NODE FILE, and give its .frd file."
    decks = (".inp",)

    def recognises(self, path: Path) -> bool:
        return _format(path) is not None

    def results(self, path: Path) -> NodalResults:
        match _format(path):
            case "deck":
                return NodalResults(nodes=nodes_of(keyword_blocks(path)), is_model=True)
            case "dat":
                return read_printed_modes(path)
        if deck := self.beside(path, *self.decks):
            _require_global_output(deck)
        return read_frd(path)


def _format(path: Path) -> str | None:
    if FRD.match(opening(path)):
        return "frd"
    text = opening_text(path)
    return next((name for name, sign in TEXT_FORMATS.items() if re.search(sign, text, re.M)), None)


def _require_global_output(deck: Path) -> None:
    """A .frd file does not say which axes its values are in."""
    blocks = list(keyword_blocks(deck, missing_ok=True))
    requests = [block for block in blocks if block.keyword in ("NODEFILE", "NODEOUTPUT")]
    local = any(block.parameters.get("GLOBAL", "").upper() == "NO" for block in requests)
    if local and any(block.keyword == "TRANSFORM" for block in blocks):
        raise InputError(
            f"{deck.name} asks for displacements in the local axes of its *TRANSFORM. Run it "
            "again without GLOBAL=NO."
        )
