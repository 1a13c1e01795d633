"""Runs a program in a fresh folder, where it reads inputs.json and writes outputs.json."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

from aeroloop import Answer, InputError, Values, failure, run_program

from . import CommandSettings

INPUTS, OUTPUTS, LOG = "inputs.json", "outputs.json", "output.log"
KILLED = (-9, -signal.SIGTERM)
MOST_BYTES = 1_000_000


class CommandSolver:
    def __init__(self, settings: CommandSettings) -> None:
        self.settings = settings
        for path in settings.files:
            if not path.is_file():
                raise InputError(f"solver 'command': files: {path} does not exist. Check the path.")

    def fingerprint(self) -> object:
        program, *arguments = self.settings.command
        # An installed program, such as an interpreter, may be updated without costing the ledger.
        installed = shutil.which(Path(program).name) or Path(program).name.startswith("python")
        words = arguments if installed else [program, *arguments]
        return {
            "command": self.settings.command,
            "named": [self._path(word) for word in words],
            "files": [[path.name, path] for path in self.settings.files],
        }

    def solve(self, question: Values, folder: Path) -> Answer:
        command = self._command()
        (folder / INPUTS).write_text(json.dumps(dict(question)), encoding="utf-8")
        for path in self.settings.files:
            shutil.copy(path, folder)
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

    def _path(self, word: str) -> Path | None:
        """Return the file that a word may name, alone or as in ``--mesh=wing.inp``."""
        name = word.partition("=")[2] if word.startswith("-") else word
        return self.settings.base / name if name and name not in (INPUTS, OUTPUTS) else None

    def _command(self) -> list[str]:
        """Spell out the files beside the study, since the program runs in another folder."""
        copied = {path.name for path in self.settings.files}
        words = []
        for word in self.settings.command:
            path = self._path(word)
            if path and word not in copied and os.path.isfile(path):  # noqa: PTH113 (never raises)
                word = f"{word.partition('=')[0]}={path}" if word.startswith("-") else str(path)
            words.append(word)
        if words[0] in copied:
            words[0] = f"./{words[0]}"
        elif words[0] == "python" and not shutil.which("python"):
            words[0] = sys.executable
        elif not shutil.which(words[0]):
            raise InputError(
                f"solver 'command': {words[0]!r} is not a program that can be run. Give its full "
                'path, or name its interpreter first, as in ["python", "solve.py"].'
            )
        return words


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
    values = {name: value for name, value in content.items() if isinstance(value, float)}
    notes = {name: value for name, value in content.items() if isinstance(value, str)}
    if not values:
        raise ValueError(f"wrote no numbers to {OUTPUTS}")
    return Answer(values, notes=notes)
