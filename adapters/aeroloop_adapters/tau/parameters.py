"""TAU's parameter file and boundary mapping: lines of ``key : value``."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any, Self

from aeroloop.base.errors import InputError
from aeroloop.data.units import is_unit, ratio
from aeroloop.io.reading import opening, reading
from aeroloop.io.text import decode

from .netcdf import is_netcdf

MOST_BYTES = 50_000_000
GAMMA, GAS_CONSTANT = 1.4, 287.0  # TAU's air
DEFORMED = re.compile(r"([._]def(ormed)?([._]\d+)?)+$")
TELLTALE = re.compile(rb"(?i)(?:^|[\r\n])\W{0,200}(Primary grid filename[ \t]*:|block end)")
# Logs and scripts quote the parameters.
NOT_PARAMETERS = (".log", ".out", ".stdout", ".py", ".sh", ".md")
NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*)")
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
    """The last value of each key, leaving out the grids that TAU's deformation appended."""

    path: Path
    encoding: str
    values: dict[str, str] = field(default_factory=dict)
    boundaries: dict[int, Boundary] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path, mapping: bool = True) -> Self:
        if not path.is_file():
            raise InputError(f"{path}: there is no such file. Give TAU's parameter file.")
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over {MOST_BYTES:,} bytes. Give TAU's parameter file.")
        with reading(path):
            whole, encoding = decode(path.read_bytes())
        read, block, author = cls(path, encoding), dict[str, str](), ""
        for line in re.split(r"[\r\n]+", whole):
            text = line.partition("#")[0]
            key, colon, value = text.partition(":")
            key = " ".join(key.lower().split())
            if appended := APPENDED.match(text):
                author = appended[1]
            elif key == "block end":
                read._add_block(block)
                block = {}
            elif colon and (author, key) != ("deformation", "primary grid filename"):
                block[key] = read.values[key] = value.strip()
        if mapping and (named := read.mapping):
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

    def number(self, key: str, unit: str = "1") -> float | None:
        """A positive number. None for TAU's marks of an unset one, and for a placeholder."""
        if not (found := NUMBER.fullmatch(self.values.get(key, ""))):
            return None
        # TAU ignores what follows a number, so a unit other than its own must not be converted.
        rest = found[2].strip("[]()")
        misread = re.match(r"[.,/]\d|[dD][-+]?\d", rest) or float(found[1]) == math.inf
        if misread or (rest and is_unit(rest) and ratio(rest, unit) != 1):
            raise InputError(
                f"{self.path}: `{key}` is {found[0]!r}, which TAU reads as {found[1]}. Give a bare "
                "number in SI units, with a point for decimals."
            )
        return max(float(found[1]), 0) or None

    @property
    def gamma(self) -> float:
        return self.number("gas constant gamma") or GAMMA

    def flow(self) -> dict[str, Any]:
        """The free stream and the time step, by their names in `Series`."""
        mach, speed = self.number("reference mach number"), self.number("reference velocity", "m/s")
        if sound := self._speed_of_sound():
            mach, speed = mach or (speed and speed / sound), speed or (mach and mach * sound)
        chord = self.number("reynolds length", "m")
        step = self.number("unsteady physical time step size", "s")
        condition = {
            "mach": mach,
            "alpha_deg": self.incidence,
            "reynolds": self.number("reynolds number"),
        }
        return {**condition, "speed": speed, "chord": chord, "time_step": step}

    @property
    def incidence(self) -> float | None:
        """The far field's angle in degrees, unless it is a placeholder or a list of angles."""
        found = NUMBER.fullmatch(self.values.get("angle alpha (degree)", ""))
        return float(found[1]) if found and not found[2] and abs(float(found[1])) < 180 else None

    def _speed_of_sound(self) -> float | None:
        if kelvin := self.number("reference temperature", "K"):
            gas = self.number("gas constant r", "J/(kg K)") or GAS_CONSTANT
            return math.sqrt(self.gamma * gas * kelvin)
        pressure = self.number("reference pressure", "Pa")
        density = self.number("reference density", "kg/m^3")
        return math.sqrt(self.gamma * pressure / density) if pressure and density else None

    @property
    def grid_name(self) -> str:
        """The undeformed grid, even if the file names one that was deformed from it."""
        return DEFORMED.sub("", self.values.get("primary grid filename", ""))

    @property
    def grid(self) -> Path | None:
        found = self.find(self.grid_name)
        return found if found and is_netcdf(found) else None

    @property
    def mapping(self) -> Path | None:
        return self.find(self.values.get("boundary mapping filename", ""))

    def find(self, name: str) -> Path | None:
        """Find a file by the text of its name, or else by its very bytes, as TAU does."""
        return self._find(name) or self._find(os.fsdecode(name.encode(self.encoding)))

    def _find(self, name: str) -> Path | None:
        """The path may be that of another computer, so try ever shorter tails of it."""
        parts, folder = PureWindowsPath(name).parts, self.path.parent
        tails = [Path(*parts[start:]) for start in range(len(parts))]
        # A copy in the case is likelier to be the right one than what lies at the old path now.
        nearby = [folder / tail for tail in tails if not str(tail).startswith(("/", "\\"))]
        below = [sub / tails[-1] for sub in sorted(folder.glob("*/"))] if tails else []
        return next(filter(os.path.isfile, (*nearby, *below, folder / name)), None)


def parameters_near(file: Path, grid: Path | None) -> Parameters | None:
    """Find the parameter file of a solution or a grid, or else a boundary mapping."""
    folders = [*file.absolute().parents[:2], *(grid.absolute().parents[:2] if grid else ())]
    mappings = []
    for folder in dict.fromkeys(folders):
        found = list(_candidates(folder))
        mappings += [each for each in found if not each.grid_name]
        found = [each for each in found if each.grid_name]
        found = [each for each in found if _names(each, grid or file)] or found
        usable = [each for each in found if each.grid]
        if len({(each.grid, each.grid_scale) for each in usable}) > 1:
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
    return b"\0\0" not in start and bool(TELLTALE.search(start.replace(b"\0", b"")))


def _candidates(folder: Path) -> Iterator[Parameters]:
    for path in sorted(folder.glob("*")):
        output = "pval" in path.name or "_i=" in path.name or path.suffix in NOT_PARAMETERS
        if not output and os.access(path, os.R_OK) and is_parameter_file(path):
            yield Parameters.read(path)
