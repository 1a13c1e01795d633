"""Runs a program in a fresh folder, where it reads inputs.json and writes outputs.json."""

import json
import shutil
import signal
import sys
from pathlib import Path

from aeroloop import Answer, InputError, Values, failure, run_program
from aeroloop.data.answer import GRADIENTS

from . import CommandSettings
from .staging import INPUTS, OUTPUTS, Staging

LOG = "output.log"
KILLED = (-9, -signal.SIGTERM)
MOST_BYTES = 50_000_000


class CommandSolver:
    def __init__(self, settings: CommandSettings) -> None:
        self.settings, self.opaque = settings, not settings.version
        self.staging = Staging.of(settings)

    def fingerprint(self) -> object:
        settings, staging = self.settings, self.staging
        return [settings.command, settings.version, staging.scripts, staging.copies]

    def solve(self, question: Values, folder: Path) -> Answer:
        command = self._command()
        self.staging.copy_to(folder)
        (folder / OUTPUTS).unlink(missing_ok=True)  # one from a run by hand may have been copied
        (folder / INPUTS).write_text(json.dumps(dict(question)), encoding="utf-8")
        status = run_program(command, folder / LOG, self.settings.timeout)
        if status in KILLED:  # from outside, which says little about the design
            (folder / OUTPUTS).unlink(missing_ok=True)
            status = run_program(command, folder / LOG, self.settings.timeout)
        try:
            if status:
                raise ValueError(f"ended with status {status}")
            return _read_outputs(folder / OUTPUTS)
        except ValueError as fault:
            what = f"{Path(command[0]).name} {fault}"
            raise failure(what, status, folder / LOG, self.settings.unavailable) from None

    def _command(self) -> list[str]:
        program, *arguments = self.staging.words
        if program == "python" and not shutil.which(program):
            program = sys.executable
        if program.removeprefix("./") not in self.staging.copies and not shutil.which(program):
            raise InputError(
                f"solver 'command': {program!r} is not a program that can be run. Give its full "
                'path, or name its interpreter first, as in ["python", "solve.py"].'
            )
        return [program, *arguments]


def _read_outputs(path: Path) -> Answer:
    """Read numbers as values and text as notes, or raise `ValueError` with the cause."""
    if not path.is_file():
        raise ValueError(f"wrote no {OUTPUTS}")
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"wrote over {MOST_BYTES:,} bytes to {OUTPUTS}")
    try:
        content = json.loads(path.read_bytes(), parse_int=float)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"left {OUTPUTS} unfinished or not JSON ({error})") from None
    if not isinstance(content, dict):
        raise ValueError(f'wrote no object such as {{"mass": 12.5}} to {OUTPUTS}')
    answer = Answer.of({name: value for name, value in content.items() if _is_output(name, value)})
    if not answer.values:
        raise ValueError(f"wrote no numbers to {OUTPUTS}")
    return answer


def _is_output(name: str, value: object) -> bool:
    """A program may write more than its outputs, such as a list of the files that it read."""
    cells = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    )
    return name == GRADIENTS or isinstance(value, str) or all(isinstance(c, float) for c in cells)
