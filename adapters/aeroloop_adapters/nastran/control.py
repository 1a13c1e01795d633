"""The executive and case control: which supports and loads each subcase takes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from aeroloop.base.errors import InputError

from .bulk import Card, Line
from .scope import ELSEWHERE

SOLUTIONS = {
    **dict.fromkeys(["1", "101", "SESTATIC", "STATICS"], "statics"),
    **dict.fromkeys(["3", "103", "SEMODES", "MODES"], "modes"),
    **dict.fromkeys(["5", "105", "SEBUCKL", "BUCKLING"], "buckling"),
    **dict.fromkeys(["200", "DESOPT"], "design"),
}
# Commands go by their first four letters. These ask for output or steer Nastran's own methods.
HARMLESS = """
    TITL SUBT ECHO LINE MAXL PAGE SET METH DISP VECT SVEC SDIS VELO ACCE STRE ELST STRA STRN FORC
    ELFO OLOA SPCF MPCF GPFO GPST GPKE GPSD ESE EKE EDE ELSU ELDA ELSD STRF MEFF MPFA WEIG GROU AUTO
    RESV DESO DESS DESG DSAP DRSP MODT SEAL SUPE SMET POST
""".split()  # noqa: SIM905 (a word a line is harder to read)
COMMAND = re.compile(r"([A-Z][A-Z0-9]*)\s*(\(.*?\))?\s*[=,]?\s*(.*)")


@dataclass
class Subcase:
    number: int = 1
    label: str = ""
    load: int = 0
    supports: int = 0
    buckles: bool = False
    prestress: Line | None = None


@dataclass
class Control:
    """`subcases` is empty if the deck has no case control at all."""

    solution: str = ""
    subcases: list[Subcase] = field(default_factory=list)
    parameters: list[Card] = field(default_factory=list)


def read_control(lines: Sequence[Line]) -> Control:
    control, statements = Control(), list(_statements(lines[:-1]))
    end = next((i for i, (text, _) in enumerate(statements) if text.startswith("CEND")), -1)
    control.solution = _solution(statements[: max(end, 0)])
    shared = current = Subcase(buckles=control.solution == "buckling")
    for text, line in statements[end + 1 :]:
        if not (found := COMMAND.fullmatch(text)):
            raise _unsupported(line)
        name, option, value = found.groups("")
        if name == "OUTPUT" and option:  # only plots follow
            break
        if len(name) >= 4 and "SUBCASE".startswith(name):
            control.subcases.append(current := replace(shared, number=_whole(value, line)))
        elif name == "PARAM":
            control.parameters.append(Card(name, re.split(r"[\s,=]+", value), [line]))
        else:
            _apply(current, name, option, value, line)
    control.subcases = control.subcases or [shared] * bool(statements[end + 1 :])
    for subcase in control.subcases:
        if subcase.prestress and not subcase.buckles:
            raise _unsupported(subcase.prestress)
    return control


def _solution(executive: Sequence[tuple[str, Line]]) -> str:
    solution = ""
    for text, line in executive:
        name, value, *_ = *re.split(r"[\s,]+", text), ""
        if name in ("ALTER", "MALTER") or (name == "SOL" and value not in SOLUTIONS):
            raise _unsupported(line)
        solution = SOLUTIONS[value] if name == "SOL" else solution
    return solution


def _apply(subcase: Subcase, name: str, option: str, value: str, line: Line) -> None:
    if name == "LOAD":
        subcase.load = _whole(value, line)
    elif name == "SPC":
        subcase.supports = _whole(value, line)
    elif name.startswith("LABE"):
        subcase.label = value
    elif name.startswith("ANAL") and value[:4] in ("STAT", "MODE", "BUCK"):
        subcase.buckles = value.startswith("BUCK")
    elif name.startswith("STAT") and "PREL" not in option:
        subcase.prestress = line
    elif name[:4] not in HARMLESS and name != "OUTPUT":
        raise _unsupported(line)


def _statements(lines: Sequence[Line]) -> Iterator[tuple[str, Line]]:
    """Each statement with its first line. A comma at its end continues any but a title."""
    texts = ((line.text.partition("$")[0].strip().upper(), line) for line in lines)
    filled = (pair for pair in texts if pair[0])
    for first, line in filled:
        text = first
        while text.endswith(",") and text[:4] not in ("TITL", "SUBT", "LABE"):
            text += next(filled, (" ", line))[0]
        yield text, line


def _whole(text: str, line: Line) -> int:
    if not text.isdecimal():
        raise InputError(f"{_shown(line)} needs a whole number. Correct it.")
    return int(text)


def _unsupported(line: Line) -> InputError:
    return InputError(
        f"{_shown(line)} asks for more than linear statics, modes and buckling under LOAD and SPC "
        f"sets. Remove it if it changes no result. {ELSEWHERE}"
    )


def _shown(line: Line) -> str:
    return f"`{line.text.strip()[:72]}`, at line {line.number} of {line.path.name},"
