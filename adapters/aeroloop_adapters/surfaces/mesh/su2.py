"""What SU2 leaves beside its surface files: the configuration and the mesh; and its CSV."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import Any, Self, TextIO

import numpy as np

from aeroloop import Floats, InputError, Ints, read_table, suggest

from ..instants import opening
from ..zones import NO_CELLS, Cells, Getter, Zone, bare, find_cp, padded

USED = ("TIME_STEP", "MACH_NUMBER", "REF_LENGTH", "FREESTREAM_PRESSURE", "FREESTREAM_TEMPERATURE")
CORNERS = {"3": 2, "5": 3, "9": 4}


@dataclass(frozen=True)
class Config:
    path: Path
    keys: dict[str, str]

    @classmethod
    def read(cls, path: Path) -> Self:
        text = re.sub(r"%.*", "", path.read_text(encoding="utf-8-sig", errors="replace"))
        pairs = re.findall(r"(?m)^\s*(\w+)[ \t]*=(.*)", text.replace("\\\n", " "))
        return cls(path, {key.upper(): value.strip() for key, value in pairs})

    @classmethod
    def beside(cls, file: Path) -> Self | None:
        """Find the case's configuration, unless there are several that disagree."""
        for folder in file.absolute().parents[:2]:
            found = [cls.read(path) for path in sorted(folder.glob("*.cfg"))]
            found = [config for config in found if "MACH_NUMBER" in config.keys]
            found = [config for config in found if config.time_step] or found
            if found:
                agreed = len({tuple(map(config.keys.get, USED)) for config in found}) == 1
                return found[0] if agreed else None
        return None

    def number(self, key: str, default: float = 0.0) -> float:
        try:
            return float(self.keys.get(key, default))
        except ValueError:
            raise InputError(f"{self.path}: {key} is not a number. Correct it.") from None

    def word(self, key: str, default: str = "") -> str:
        return self.keys.get(key, default).upper()

    @property
    def time_step(self) -> float | None:
        fixed = self.word("TIME_DOMAIN") == "YES" and not self.number("UNST_CFL_NUMBER")
        return self.number("TIME_STEP") or None if fixed else None

    @property
    def gamma(self) -> float:
        return self.number("GAMMA_VALUE", 1.4)

    @property
    def speed(self) -> float | None:
        if self.word("SYSTEM_MEASUREMENTS") == "US" or self.word("SOLVER").startswith("INC"):
            return None
        return self.number("MACH_NUMBER") * float(np.sqrt(self.gamma * self._gas())) or None

    def flow(self) -> dict[str, Any]:
        """The free stream and the time step, by their names in `Series`."""
        mach, chord = self.number("MACH_NUMBER") or None, self.number("REF_LENGTH") or None
        return {"mach": mach, "chord": chord, "speed": self.speed, "time_step": self.time_step}

    def _gas(self) -> float:
        """Pressure over density in the free stream."""
        return self.number("GAS_CONSTANT", 287.058) * self.number("FREESTREAM_TEMPERATURE", 288.15)

    def pressures(self) -> tuple[float, float] | None:
        """The static and dynamic pressure of the free stream, in the units of the output."""
        if self.speed is None or self.word("FREESTREAM_OPTION") == "DENSITY_FS":
            return None
        ratio = self.gamma * self.number("MACH_NUMBER") ** 2
        static = {
            "FREESTREAM_PRESS_EQ_ONE": 1.0,
            "FREESTREAM_VEL_EQ_MACH": 1 / self.gamma,
            "FREESTREAM_VEL_EQ_ONE": 1 / ratio,
        }.get(self.word("REF_DIMENSIONALIZATION"), self.number("FREESTREAM_PRESSURE", 101325))
        viscous = self.word("SOLVER") != "EULER" and self.word("INIT_OPTION") != "TD_CONDITIONS"
        if viscous and self.word("REF_DIMENSIONALIZATION", "DIMENSIONAL") == "DIMENSIONAL":
            density = self.number("REYNOLDS_NUMBER") * self._viscosity() / self.speed
            static = density / self.number("REYNOLDS_LENGTH", 1) * self._gas()
        return (static, static * ratio / 2) if static else None

    def _viscosity(self) -> float:
        if self.word("VISCOSITY_MODEL") == "CONSTANT_VISCOSITY":
            return self.number("MU_CONSTANT", 1.716e-5)
        kelvin, base = (
            self.number("FREESTREAM_TEMPERATURE", 288.15),
            self.number("MU_T_REF", 273.15),
        )
        offset = self.number("SUTHERLAND_CONSTANT", 110.4)
        growth = (kelvin / base) ** 1.5 * (base + offset) / (kelvin + offset)
        return float(self.number("MU_REF", 1.716e-5) * growth)

    @property
    def plotted(self) -> list[str]:
        return re.findall(r"[^\s(),]+", self.keys.get("MARKER_PLOTTING", ""))

    @property
    def mesh(self) -> Path | None:
        written = PureWindowsPath(self.keys.get("MESH_FILENAME", ""))
        paths = (self.path.parent / name for name in (written.as_posix(), written.name))
        return next((path for path in paths if path.suffix == ".su2" and path.is_file()), None)


def is_su2(fields: list[str]) -> bool:
    return "Pressure_Coefficient" in fields or {"Density", "Energy"} <= {*fields}


def pressure_from_state(get: Getter, fields: list[str], gamma: float) -> Floats:
    """SU2's compact output has only the conserved variables."""
    momentum = np.column_stack([get(name) for name in fields if name.startswith("Momentum")])
    kinetic = (momentum.astype(float) ** 2).sum(axis=1) / (2 * get("Density"))
    return np.asarray((gamma - 1) * (get("Energy") - kinetic))


def is_surface_table(path: Path) -> bool:
    if path.suffix.lower() != ".csv":
        return False
    header = opening(path).decode("utf-8-sig", errors="replace").partition("\n")[0]
    names = re.split(r"[,;\t]", header)
    return len(_axes(names)) > 1 and bool(find_cp(names) or "pointid" in map(bare, names))


def _axes(names: list[str]) -> list[str]:
    spelled = {re.sub("coord(inate)?", "", bare(name)): name for name in names}
    for axes in ("xyz", ("points0", "points1", "points2")):
        if found := [spelled[axis] for axis in axes if axis in spelled]:
            return found
    return []


def read_surface_table(path: Path) -> list[Zone]:
    frame = read_table(path, plugin="table").frame
    if frame.isna().any(axis=None):
        raise InputError("a row is cut short, or holds NaN. Write the file again.")
    names, numbers = list(frame.columns), frame.get("PointID")
    if len(_axes(names)) < 2:
        raise InputError("this table has no columns x and y. Export the wall's surface.")
    ids = None if numbers is None else numbers.to_numpy(np.int64)
    zone = Zone(
        "",
        lambda: frame[_axes(names)].to_numpy(float),
        lambda: Cells(NO_CELLS, NO_CELLS[:, 0]),
        b"%d" % len(frame) if ids is None else ids.tobytes(),
        names,
        (),
        lambda name: frame[name].to_numpy(float),
        ids,
    )
    return [zone]


def is_grid(path: Path) -> bool:
    return path.suffix.lower() == ".su2"


def read_grid(path: Path, markers: list[str]) -> Zone:
    """Read the named boundaries of a ``.su2`` mesh, with their points in SU2's output order."""
    boundaries = _boundaries(path)
    by_case = {name.lower(): name for name in boundaries}
    for marker in markers:
        if marker.lower() not in by_case:
            raise InputError(f"there is no marker {marker!r}. {suggest(marker, boundaries)}")
    if not markers and len(boundaries) != 1:
        raise InputError(f"choose the wall with --markers, from: {', '.join(boundaries)}.")
    corners = np.vstack([boundaries[by_case[name.lower()]] for name in markers or boundaries])
    ids, local = np.unique(corners, return_inverse=True)
    points, cells = _points(path, ids), Cells(local.reshape(corners.shape), np.arange(len(corners)))
    return Zone("", lambda: points, lambda: cells, b"", (), (), lambda name: points[:, 0], ids)


def _value(file: TextIO, key: str) -> str | None:
    """Skip to the next line that sets `key`."""
    return next((line.partition("=")[2].strip() for line in file if line.startswith(key)), None)


def _boundaries(path: Path) -> dict[str, Ints]:
    boundaries = {}
    with path.open(encoding="utf-8", errors="replace") as file:
        while name := _value(file, "MARKER_TAG"):
            count = int(_value(file, "MARKER_ELEMS") or "")
            rows = [line.split() for line in islice(file, count)]
            corners = [row[1 : 1 + CORNERS[row[0]]] for row in rows if row[0] in CORNERS]
            if len(rows) < count:
                raise InputError(f"marker {name!r} is cut short. Copy the mesh again.")
            if corners:
                wide = [row + row[-1:] if len(row) == 3 else row for row in corners]
                boundaries[name] = padded(np.array(wide, np.int64))
    return boundaries


def _points(path: Path, ids: Ints) -> Floats:
    wanted = set(ids.tolist())
    with path.open(encoding="utf-8", errors="replace") as file:
        dimension = int(_value(file, "NDIME") or "")
        lines = enumerate(islice(file, int((_value(file, "NPOIN") or "").split()[0])))
        rows = [line.split()[:dimension] for number, line in lines if number in wanted]
    return np.array(rows, float)
