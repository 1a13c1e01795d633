"""Which of the user's files a program gets, and where it finds them."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from aeroloop import InputError

from . import CommandSettings
from .templates import filled

INPUTS, OUTPUTS = "inputs.json", "outputs.json"
SCRIPTS = re.compile(r"\.(py|sh|bash|pl|rb|r|jl|m|js|tcl|jar|bat|ps1)", re.IGNORECASE)
MOST_FILES = 100_000


@dataclass(frozen=True)
class Staging:
    """The program may write to any file that it is given, so it is given copies.

    Attributes:
        words: The command, as it is run in the folder of a call.
        copies: The originals, by their paths in that folder.
        scripts: Code that runs where it lies, since it may import its neighbours.
        templates: Those of the originals that the design is filled into.
    """

    words: list[str]
    copies: dict[str, Path]
    scripts: list[Path]
    templates: list[Path]

    @classmethod
    def of(cls, settings: CommandSettings) -> Self:
        staging, base = cls([], {}, [], settings.templates), settings.base
        for path in (*settings.files, *settings.templates):
            if not (path.is_file() if path in settings.templates else path.exists()):
                raise InputError(f"solver 'command': there is no file {path}. Check the path.")
            place = _place(path, base)
            for file in _files_in(path) if path.is_dir() else [path]:
                staging._add((place / file.relative_to(path)).as_posix(), file)
        for word in settings.command:
            option, name = word.split("=", 1) if word[:1] == "-" and "=" in word else ("", word)
            staging.words.append(f"{option}{'=' * bool(option)}{staging._spelled(name, base)}")
        return staging

    def copy_to(self, folder: Path, design: Mapping[str, float]) -> None:
        for place, path in self.copies.items():
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            if path in self.templates:
                (folder / place).write_bytes(filled(path, design))
                (folder / place).chmod(path.stat().st_mode | 0o200)
            else:
                shutil.copy(path, folder / place)

    def _spelled(self, name: str, base: Path) -> str:
        """Return the word that the program gets in place of one that may name a file."""
        path, is_program = base / name, not self.words
        if name in (INPUTS, OUTPUTS) or not os.path.isfile(path):  # noqa: PTH113 (never raises)
            return name
        place = _place(path, base).as_posix()
        if self.copies.get(place) == path:
            return f"./{place}" if is_program else place
        if is_program or _is_script(path):
            installed = is_program and Path(name).is_absolute() and shutil.which(path.name)
            self.scripts.extend([] if installed else [path])
            return str(path)
        if Path(name).is_absolute():
            return name
        self._add(place, path)
        return place

    def _add(self, place: str, path: Path) -> None:
        if (other := self.copies.setdefault(place, path)) != path:
            raise InputError(
                f"solver 'command': {other} and {path} would both be copied to {place}. Move them "
                "below the study's folder, or list the folder that holds both."
            )
        if len(self.copies) > MOST_FILES:
            raise InputError(f"solver 'command': files: over {MOST_FILES:,} files. List fewer.")


def _place(path: Path, base: Path) -> Path:
    """Keep the path from the study's folder. What lies outside that keeps only its name."""
    path, base = Path(os.path.normpath(path)), Path(os.path.normpath(base))
    return path.relative_to(base) if path.is_relative_to(base) else Path(path.name)


def _files_in(folder: Path) -> Iterator[Path]:
    """List a folder, but for caches, hidden files and the results of studies."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "__pycache__":
            continue
        if not path.is_dir():
            yield path
        elif not (path / "aeroloop.json").exists():
            yield from _files_in(path)


def _is_script(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(SCRIPTS.fullmatch(path.suffix)) or file.read(2) == b"#!"
