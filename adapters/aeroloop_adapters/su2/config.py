"""SU2's configuration file, and the free stream that SU2 derives from it."""

import math
import re
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, Self

from aeroloop.base.errors import InputError
from aeroloop.io.reading import opening

AIR = (1.4, 287.058)


@dataclass(frozen=True)
class Config:
    path: Path
    keys: dict[str, str]

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise InputError(f"{path}: there is no such file. Name SU2's configuration.")
        text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
        if "\0" in text:
            raise InputError(f"{path} is binary or UTF-16, which SU2 cannot read. Save as UTF-8.")
        # A line that ends in a backslash goes on at the next one that is no comment.
        text = re.sub(r"\\[ \t]*\n", " ", re.sub(r"(?m)^[ \t]*%.*\n|%.*", "", text))
        pairs = re.findall(r"(?m)^[ \t]*(\w+)[ \t]*=(.*)", text)
        return cls(path, {key.upper(): value.strip() for key, value in pairs})

    @classmethod
    def beside(cls, file: Path) -> Self | None:
        """Find the case's configuration, unless there are several that disagree."""
        for folder in file.absolute().parents[:2]:
            paths = sorted(folder.glob("*.[cC][fF][gG]"))
            found = [cls.read(path) for path in paths if b"MACH_N" in opening(path, 10**6).upper()]
            found = [config for config in found if "MACH_NUMBER" in config.keys]
            if found := [config for config in found if config.time_step] or found:
                if len({config.incidence for config in found}) > 1:
                    for config in found:
                        config.keys.pop("AOA", None)
                told = [(config.flow(), config.pressures()) for config in found]
                return found[0] if told.count(told[0]) == len(told) else None
        return None

    def number(self, key: str, default: float = 0.0) -> float:
        """Read one of the quantities that cannot be negative."""
        try:
            value = float(self.keys.get(key, default))
        except ValueError:
            value = math.nan
        if not 0 <= value < math.inf or (default and not value):
            raise InputError(
                f"{self.path}: {key} is {self.keys[key]!r}. Give one positive number, "
                "with a point for decimals."
            )
        return value

    def word(self, key: str, default: str = "") -> str:
        value = self.keys.get(key, default).strip("( )")
        if not re.fullmatch(r"[\w, -]*", value, re.ASCII):
            raise InputError(f"{self.path}: {key} is {value!r}. Give one word; % starts a comment.")
        return value.upper()

    @property
    def fixed_step(self) -> float | None:
        """TIME_STEP, unless a CFL number takes its place."""
        return None if self.number("UNST_CFL_NUMBER") else self.number("TIME_STEP") or None

    @property
    def time_step(self) -> float | None:
        return self.fixed_step if self.word("TIME_DOMAIN") == "YES" else None

    @property
    def perfect_gas(self) -> bool:
        return self.word("FLUID_MODEL", "STANDARD_AIR") in ("STANDARD_AIR", "IDEAL_GAS")

    @property
    def gamma(self) -> float:
        return self._gas()[0]

    def _gas(self) -> tuple[float, float]:
        """The ratio of specific heats and the gas constant. Standard air ignores both keys."""
        if self.word("FLUID_MODEL", "STANDARD_AIR") == "STANDARD_AIR":
            return AIR
        return self.number("GAMMA_VALUE", AIR[0]), self.number("GAS_CONSTANT", AIR[1])

    def _temperature(self) -> float:
        if self.word("FREESTREAM_OPTION") != "DENSITY_FS":
            return self.number("FREESTREAM_TEMPERATURE", 288.15)
        if not (density := self.number("FREESTREAM_DENSITY")):
            raise InputError(f"{self.path}: DENSITY_FS needs a FREESTREAM_DENSITY. Add it.")
        return self.number("FREESTREAM_PRESSURE", 101325) / (density * self._gas()[1])

    @property
    def speed(self) -> float | None:
        """In m/s. Known only for the compressible flow of one perfect gas, in SI units."""
        other = self.word("SOLVER").startswith(("INC", "NEMO")) or not self.perfect_gas
        if other or self.word("SYSTEM_MEASUREMENTS") == "US":
            return None
        sound = math.sqrt(math.prod(self._gas()) * self._temperature())
        return self.number("MACH_NUMBER") * sound or None

    def flow(self) -> dict[str, Any]:
        """The free stream and the time step, by their names in `Series`."""
        mach, chord = self.number("MACH_NUMBER") or None, self.number("REF_LENGTH") or None
        return {
            "mach": mach,
            "alpha_deg": self.incidence,
            "reynolds": self.number("REYNOLDS_NUMBER") or None if self.sets_reynolds else None,
            "chord": chord,
            "speed": self.speed,
            "time_step": self.time_step,
        }

    @property
    def incidence(self) -> float | None:
        """In degrees. When SU2 holds the lift fixed, AOA is only its first guess."""
        if "AOA" not in self.keys or self.word("FIXED_CL_MODE") == "YES":
            return None
        try:
            if abs(angle := float(self.keys["AOA"])) < 180:
                return angle
        except ValueError:
            pass
        raise InputError(
            f"{self.path}: AOA is {self.keys['AOA']!r}. Give degrees, with a point for decimals."
        )

    @property
    def sets_reynolds(self) -> bool:
        solver = self.word("SOLVER")
        return not (solver.endswith("EULER") or self.word("INIT_OPTION") == "TD_CONDITIONS")

    def pressures(self) -> tuple[float, float] | None:
        """The static and dynamic pressure of the free stream, in the units of the output."""
        if (speed := self.speed) is None:
            return None
        ratio = self.gamma * self.number("MACH_NUMBER") ** 2
        static = {
            "FREESTREAM_PRESS_EQ_ONE": 1.0,
            "FREESTREAM_VEL_EQ_MACH": 1 / self.gamma,
            "FREESTREAM_VEL_EQ_ONE": 1 / ratio,
        }.get(self.word("REF_DIMENSIONALIZATION")) or self._pascals(speed)
        return (static, static * ratio / 2) if static else None

    def _pascals(self, speed: float) -> float:
        if not self.sets_reynolds:
            return self.number("FREESTREAM_PRESSURE", 101325)
        length = self.number("REYNOLDS_LENGTH", 1)
        density = self.number("REYNOLDS_NUMBER") * self._viscosity() / (speed * length)
        return density * self._gas()[1] * self._temperature()

    def _viscosity(self) -> float:
        if self.word("VISCOSITY_MODEL") == "CONSTANT_VISCOSITY":
            return self.number("MU_CONSTANT", 1.716e-5)
        kelvin, base = self._temperature(), self.number("MU_T_REF", 273.15)
        offset = self.number("SUTHERLAND_CONSTANT", 110.4)
        growth = math.pow(kelvin / base, 1.5) * (base + offset) / (kelvin + offset)
        return self.number("MU_REF", 1.716e-5) * growth

    @property
    def plotted(self) -> list[str]:
        return re.findall(r"[^\s(),;]+", self.keys.get("MARKER_PLOTTING", ""))

    @property
    def mesh(self) -> Path | None:
        """The mesh in SU2's own format, where it is named or, if the case has moved, beside it."""
        if self.word("MESH_FORMAT", "SU2") != "SU2":
            return None
        written = PureWindowsPath(self.keys.get("MESH_FILENAME", "mesh").removesuffix(".su2"))
        paths = (self.path.parent / f"{name}.su2" for name in (written.as_posix(), written.name))
        return next(filter(Path.is_file, paths), None)
