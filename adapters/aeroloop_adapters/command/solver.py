"""Runs a program in a fresh folder, with the design in its input files."""

import json
import re
import signal
import sys
from functools import cached_property
from pathlib import Path

from aeroloop import Answer, InputError, Values, failure, run_program
from aeroloop.data.answer import GRADIENTS
from aeroloop.execution.programs import find_program

from . import LOG, CommandSettings, Pick
from .picking import NotFoundError, picked
from .staging import INPUTS, OUTPUTS, Staging
from .templates import formulas_in

KILLED = (-9, -signal.SIGTERM)
MOST_BYTES = 50_000_000


class CommandSolver:
    def __init__(self, settings: CommandSettings) -> None:
        self.settings, self.opaque = settings, not settings.version
        self.staging = Staging.of(settings)

    def fingerprint(self) -> object:
        settings, staging = self.settings, self.staging
        route = settings.model_dump(include={"outputs"}) | {"templates": settings.templates}
        parts = [settings.command, settings.version, staging.scripts, staging.copies]
        return [*parts, route]

    def solve(self, question: Values, folder: Path) -> Answer:
        picks = self.settings.outputs
        self._check_used(question)
        self.staging.copy_to(folder, question)
        (folder / INPUTS).write_text(json.dumps(dict(question)), encoding="utf-8")
        command = self._command(folder)
        status = self._run(command, folder)
        if status in KILLED:  # from outside, which says little about the design
            status = self._run(command, folder)
        try:
            if status:
                raise NotFoundError(f"ended with status {status}")
            return picked(picks, folder, question) if picks else _read_outputs(folder / OUTPUTS)
        except NotFoundError as fault:
            what = f"{Path(command[0]).name} {fault}"
            raise failure(what, status, folder / LOG, self.settings.unavailable) from None

    def _run(self, command: list[str], folder: Path) -> int:
        # Results of a run by hand may have been copied with the inputs.
        results = [pick.file for pick in self.settings.outputs.values() if isinstance(pick, Pick)]
        for name in (OUTPUTS, *results):
            (folder / name).unlink(missing_ok=True)
        return run_program(command, folder / LOG, self.settings.timeout)

    def _check_used(self, question: Values) -> None:
        """A deck that lacks a variable would give the same results for all its values."""
        settings = self.settings
        if not (settings.templates and settings.outputs):
            return
        for name in question:
            if not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self._formulas):
                raise InputError(
                    f"solver 'command': no template uses the variable {name!r}. Write {{{name}}} "
                    f"where its value belongs, as in {settings.templates[0].name}."
                )

    @cached_property
    def _formulas(self) -> str:
        return " ".join(text for path in self.settings.templates for text in formulas_in(path))

    def _command(self, folder: Path) -> list[str]:
        program, *arguments = self.staging.words
        if find_program(program, folder.absolute()):
            return [program, *arguments]
        if program == "python":
            return [sys.executable, *arguments]
        raise InputError(
            f"solver 'command': {program!r} is not a program that can be run. Give its full "
            'path, or name its interpreter first, as in ["python", "solve.py"].'
        )


def _read_outputs(path: Path) -> Answer:
    """Read numbers as values and text as notes, or raise `NotFoundError` with the cause."""
    if not path.is_file():
        raise NotFoundError(f"wrote no {OUTPUTS}")
    if path.stat().st_size > MOST_BYTES:
        raise NotFoundError(f"wrote over {MOST_BYTES:,} bytes to {OUTPUTS}")
    try:
        content = json.loads(path.read_bytes(), parse_int=float)
    except (ValueError, RecursionError) as error:
        raise NotFoundError(f"left {OUTPUTS} unfinished or not JSON ({error})") from None
    if not isinstance(content, dict):
        raise NotFoundError(f'wrote no object such as {{"mass": 12.5}} to {OUTPUTS}')
    try:
        answer = Answer.of({name: v for name, v in content.items() if _is_output(name, v)})
    except ValueError as error:
        raise NotFoundError(str(error)) from None
    if not answer.values:
        raise NotFoundError(f"wrote no numbers to {OUTPUTS}")
    return answer


def _is_output(name: str, value: object) -> bool:
    """A program may write more than its outputs, such as a list of the files that it read."""
    cells = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    )
    return name == GRADIENTS or isinstance(value, str) or all(isinstance(c, float) for c in cells)
