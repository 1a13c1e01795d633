"""The user's own APDL script as a solver: parameters go in, and parameters come back."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from math import isclose
from pathlib import Path

from aeroloop.base.errors import InputError, SolveError
from aeroloop.data.answer import Answer, Values
from aeroloop.io.text import read_text

from . import MapdlSettings
from .runner import ENCODING, Runner

# ARG1 to ARG9 and AR10 to AR99 are local to a macro.
PARAMETER = re.compile(r"(?!ARG\d$|AR\d\d$)[A-Z][A-Z0-9_]{0,31}", re.IGNORECASE)
ASSIGNMENT = re.compile(r"\s*(?:\*SET\s*,\s*(\w+)\s*,|(\w+)\s*=)", re.IGNORECASE)
# MAPDL takes the first four characters of these for the whole command.
CLEARS = re.compile(r"\s*/CLE", re.IGNORECASE)
ENDS = re.compile(r"\s*/(EXI|EOF)", re.IGNORECASE)
# The rest of such a line is text, in which $ does not start another command.
TEXT = re.compile(r"\s*(/COM|/TIT|/STI|/SYS|C\*\*\*)", re.IGNORECASE)
UNDEFINED = 2.0**-100  # what MAPDL takes for a parameter that was never set


class ScriptSolver:
    def __init__(self, settings: MapdlSettings) -> None:
        assert settings.script
        self.settings, self.script = settings, settings.script
        self.runner, self.deferred = Runner(settings), bool(settings.batch)
        # A batch run is made once, by hand, and cannot be asked again.
        self.opaque = not (settings.version or settings.batch)
        for path in (self.script, *settings.files):
            if not path.is_file():
                raise InputError(f"solver 'mapdl': there is no file {path}. Check the path.")
        _check_names(settings.outputs)

    def fingerprint(self) -> object:
        files = {path.name: path for path in self.settings.files}
        return [self.script, files, self.settings.outputs, self.settings.version]

    def solve(self, question: Values, folder: Path) -> Answer:
        _check_names(question)
        case, text = [self.fingerprint(), dict(question)], partial(self._deck, question)
        with self.runner.run("apdl", case, text, folder) as (job, results, _):
            return self._read(question, job, results)

    def _deck(self, design: Values, job: str) -> str:
        """The script, with the design in place of its own values, and the results at its end."""
        given = {name.upper(): f"{name}={float(value):.15G}" for name, value in design.items()}
        start, end = [f"/FILNAME,{job}", *given.values()], list(self._results(design, job))
        lines, used = ["FINISH", "/CLEAR,NOSTART", *start], set[str]()
        for command in _commands(read_text(self.script)):
            code, assigned = command.partition("!")[0], ASSIGNMENT.match(command)
            if assigned and (name := (assigned[1] or assigned[2]).upper()) in given:
                lines.append(given[name])
                continue
            used.update(re.findall(r"\w+", code.upper()))
            lines += [*end, "/EOF"] if ENDS.match(code) else [command]
            lines += start if CLEARS.match(code) else []
        for path in self.settings.files:
            used.update(re.findall(r"\w+", path.read_text(ENCODING).upper()))
        if unused := [name for name in design if name.upper() not in used]:
            raise InputError(
                f"{self.script} never uses the variable {unused[0]!r}. Name the variable as the "
                "script does, and list the macros that it calls in `files`."
            )
        return "\n".join([*lines, *end, ""]).encode(ENCODING, "replace").decode(ENCODING)

    def _results(self, design: Values, job: str) -> Iterator[str]:
        yield from (f"*CFOPEN,{job},txt", "*VWRITE", "('RESULTS')")
        for name in (*design, *self.settings.outputs):
            yield from (f"*VWRITE,{name}", "(1E24.15E3)")
        yield from ("*VWRITE", f"('END {job}')", "*CFCLOS")

    def _read(self, design: Values, job: str, results: str) -> Answer:
        names, words = [*design, *self.settings.outputs], results.split()
        if words[-2:] != ["END", job]:
            raise SolveError("MAPDL stopped before the end of the script.")
        if len(words) != len(names) + 3:
            raise InputError("solver.outputs: one of these is an array. Name scalar parameters.")
        try:
            numbers = [float(word) for word in words[1:-2]]
        except ValueError:
            raise SolveError(f"a parameter is no number: {' '.join(words[1:-2])}.") from None
        for (name, value), kept in zip(design.items(), numbers, strict=False):
            if not isclose(value, kept, rel_tol=1e-9, abs_tol=2 * UNDEFINED):
                raise InputError(
                    f"{self.script} changed the variable {name} from {value:g} to {kept:g}, in a "
                    "macro or by RESUME. Leave it as it is given."
                )
        values = dict(zip(self.settings.outputs, numbers[len(design) :], strict=True))
        for name, value in values.items():
            if isclose(value, UNDEFINED, rel_tol=1e-6):
                raise SolveError(f"the script did not set the parameter {name}.")
        return Answer(values)


def _commands(script: str) -> Iterator[str]:
    """Yield the script's lines, split where $ joins a command that matters here to others."""
    for line in script.splitlines():
        parts = line.partition("!")[0].split("$")
        matters = any(kind.match(part) for part in parts for kind in (ASSIGNMENT, CLEARS, ENDS))
        yield from parts if matters and "'" not in line and not TEXT.match(line) else [line]


def _check_names(names: Iterable[str]) -> None:
    spelled: dict[str, str] = {}
    for name in names:
        if not PARAMETER.fullmatch(name) or spelled.setdefault(name.upper(), name) != name:
            raise InputError(
                f"solver 'mapdl': {name!r} cannot be an APDL parameter. Use up to 32 letters, "
                "digits and underscores, a letter first, and names that differ in more than case."
            )
