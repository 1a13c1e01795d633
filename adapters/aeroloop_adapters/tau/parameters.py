"""TAU's parameter file and boundary mapping: lines of ``key : value``."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any, Self

from aeroloop import InputError

from ..surfaces.instants import opening

MOST_BYTES = 50_000_000
GAMMA, GAS_CONSTANT = 1.4, 287.0  # TAU's air
DEFORMED = re.compile(r"([._]def(ormed)?([._]\d+)?)+$")
TELLTALE = re.compile(rb"^[ \t]*(Primary grid filename[ \t]*:|block end)", re.MULTILINE)
# Logs and scripts quote the parameters.
NOT_PARAMETERS = (".log", ".out", ".stdout", ".py", ".sh", ".md")
APPENDED = re.compile(r"\s*(\w+) at \w{3} \w{3} +\d")


@dataclass(frozen=True)
class Boundary:
    name: str = ""
    kind: str = ""
    written: bool = False

    @property
    def is_wall(self) -> bool:
        return "wall" in self.kind.lower()


@dataclass
class Parameters:
    """The last value of each key, leaving out what TAU's deformation appended."""

    path: Path
    values: dict[str, str] = field(default_factory=dict)
    boundaries: dict[int, Boundary] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path, mapping: bool = True) -> Self:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over {MOST_BYTES:,} bytes. Give TAU's parameter file.")
        read, block, author = cls(path), dict[str, str](), ""
        for line in path.read_text(encoding="utf-8-sig", errors="replace").splitlines():
            text = line.partition("#")[0]
            key, colon, value = text.partition(":")
            key = " ".join(key.lower().split())
            if appended := APPENDED.match(text):
                author = appended[1]
            elif key == "block end":
                read._add_block(block)
                block = {}
            elif colon and author != "deformation":
                block[key] = read.values[key] = value.strip()
        named = read.find(read.values.get("boundary mapping filename", "")) if mapping else None
        if named:
            read.boundaries = cls.read(named, mapping=False).boundaries or read.boundaries
        return read

    def _add_block(self, block: dict[str, str]) -> None:
        written = block.get("write surface data (0/1)") == "1"
        boundary = Boundary(block.get("name", ""), block.get("type", ""), written)
        for first, last in re.findall(r"(\d{1,6})(?:\s*-\s*(\d{1,6}))?", block.get("markers", "")):
            self.boundaries |= dict.fromkeys(range(int(first), int(last or first) + 1), boundary)

    @property
    def grid_scale(self) -> float:
        if "grid scale" in self.values and not self.number("grid scale"):
            raise InputError(f"{self.path}: `Grid scale` is not a positive number. Correct it.")
        return self.number("grid scale") or 1.0

    def number(self, key: str) -> float | None:
        """A positive number; None for a placeholder too."""
        text = self.values.get(key, "")
        return (
            float(text) or None if re.fullmatch(r"(\d+\.?|\.\d)\d*([eE][-+]?\d+)?", text) else None
        )

    def flow(self) -> dict[str, Any]:
        """The free stream and the time step, by their names in `Series`."""
        mach, kelvin = self.number("reference mach number"), self.number("reference temperature")
        speed = mach * (GAMMA * GAS_CONSTANT * kelvin) ** 0.5 if mach and kelvin else None
        return {
            "mach": mach,
            "speed": self.number("reference velocity") or speed,
            "chord": self.number("reynolds length"),
            "time_step": self.number("unsteady physical time step size"),
        }

    @property
    def grid_name(self) -> str:
        """The undeformed grid, even if the file names one that was deformed from it."""
        return DEFORMED.sub("", self.values.get("primary grid filename", ""))

    def find(self, name: str) -> Path | None:
        """Find a file whose path may be that of another computer, by ever shorter tails of it."""
        parts, folder = PureWindowsPath(name).parts, self.path.parent
        tails = [Path(*parts[start:]) for start in range(len(parts))]
        # A copy in the case is likelier to be the right one than what lies at the old path now.
        nearby = [folder / tail for tail in tails if not str(tail).startswith(("/", "\\"))]
        below = [sub / tails[-1] for sub in sorted(folder.glob("*/"))] if tails else []
        return next((path for path in (*nearby, *below, folder / name) if path.is_file()), None)


def parameters_near(file: Path, grid: Path | None) -> Parameters | None:
    """Find the parameter file of a solution or a grid, or else a boundary mapping."""
    folders = [*file.absolute().parents[:2], *(grid.absolute().parents[:2] if grid else ())]
    mappings = []
    for folder in dict.fromkeys(folders):
        found = list(_candidates(folder))
        mappings += [each for each in found if not each.grid_name]
        found = [each for each in found if each.grid_name]
        found = [each for each in found if _names(each, grid or file)] or found
        usable = [each for each in found if each.find(each.grid_name)]
        if len({(each.find(each.grid_name), each.grid_scale) for each in usable}) > 1:
            raise InputError(
                f"{' and '.join(str(each.path) for each in usable[:2])} name different grids. "
                "Choose one with --set parameters=FILE."
            )
        if found:
            # A template has placeholders, and the file that TAU ran has grown.
            chosen = max(usable or found, key=lambda each: each.path.stat().st_size)
            chosen.boundaries = chosen.boundaries or (mappings[0].boundaries if mappings else {})
            return chosen
    return mappings[0] if len(mappings) == 1 else None


def _names(parameters: Parameters, file: Path) -> bool:
    prefix = PureWindowsPath(parameters.values.get("output files prefix", "")).name
    return (
        file.name.startswith(f"{prefix}.")
        or file.name == PureWindowsPath(parameters.grid_name).name
    )


def is_parameter_file(path: Path) -> bool:
    start = opening(path, 200_000)
    return b"\0" not in start and bool(TELLTALE.search(start))


def _candidates(folder: Path) -> Iterator[Parameters]:
    for path in sorted(folder.glob("*")):
        output = "pval" in path.name or "_i=" in path.name or path.suffix in NOT_PARAMETERS
        if not output and os.access(path, os.R_OK) and is_parameter_file(path):
            yield Parameters.read(path)
