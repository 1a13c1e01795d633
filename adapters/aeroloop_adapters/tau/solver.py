"""Marches TAU: for each step a deformation file, new parameters, and the user's commands."""

import logging
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from glob import escape
from pathlib import Path

import numpy as np

from aeroloop import Floats, FlowCase, InputError, SolveError, failure, run_program
from aeroloop.data.condition import free_stream
from aeroloop.plugin.flow import Advance

from . import TauSettings
from .checks import residuals, shows_velocity
from .deformation import TauSeries
from .grid import read_grid
from .journal import Finished, Journal
from .netcdf import kind_of
from .parameters import Parameters
from .solution import all_fields, read_solutions

log = logging.getLogger("aeroloop.tau")

PARAMETERS, DEFORMATION, GRID, OUTPUT = "tau.para", "deformation.nc", "grid", "output"
# These keys lie inside a group, so they are changed in place. For the others the last value counts.
DEFLECTIONS = re.compile(r"(?im)^([ \t]*RBF basis coordinates and deflections filename[ \t]*:).*")
CACHES = re.compile(r"(?im)^([ \t]*RBF (?:walldistances filename|matrix name)[ \t]*:)[^#\n]*/")
RESTART = re.compile(rb"(?m)^[ \t]*Restart-data prefix[ \t]*:(.*)")
# One step for each call, written where it is looked for, with all that the checks need.
OWN = {
    "Grid prefix": "dual",
    "New primary grid prefix": "(none)",
    "Output files prefix": f"{OUTPUT}/flow",
    "Automatic parameter update (0/1)": 1,
    "Automatic parameter update mode (0/1)": 0,
    "Unsteady time stepping": "dual",
    "Unsteady physical time steps": 1,
    "Unsteady show pseudo time steps (0/1)": 1,
    "Unsteady activate inner iteration output (0/1)": 0,
    "Monitor history (0/1)": 1,
    "Output period": 1,
    "Surface output period": 1,
    "Surface output description file": "(thisfile)",
    "Write pointdata dimensionless (0/1)": 0,
}


class Tau:
    def __init__(self, settings: TauSettings) -> None:
        self.settings = settings
        for path in filter(None, (settings.restart, settings.grid, *settings.files)):
            if not path.is_file():
                raise InputError(f"{path}: there is no such file. Check the path.")
        self.given = Parameters.read(settings.parameters)
        # Bytes that are no UTF-8, as in an old path, are written back as they were.
        self.text = settings.parameters.read_text("utf-8-sig", "surrogateescape")
        if "\0" in self.text:
            raise InputError(f"{settings.parameters} is UTF-16, which TAU cannot read. Use UTF-8.")
        if not DEFLECTIONS.search(self.text):
            raise InputError(
                f"{settings.parameters} has no `RBF basis coordinates and deflections filename`. "
                "Add an RBF group for the wall, with `RBF surface format name: netcdf`."
            )

    def fingerprint(self) -> object:
        settings = self.settings.model_dump(exclude={"grid", "timeout"})
        scripts = [
            Path(self.filled(word, {})) for words in self.settings.commands for word in words
        ]
        own = [path for path in scripts if path.is_relative_to(self.settings.parameters.parent)]
        return [settings, Path(self.wall.name), self.given.mapping, [p for p in own if p.is_file()]]

    @cached_property
    def wall(self) -> TauSeries:
        if not (grid := self.settings.grid or self.given.grid):
            raise InputError(f"The grid that {self.given.path} names is not here. Set `grid`.")
        return read_grid(grid, self.given, self.settings.markers)

    def describe(self) -> FlowCase:
        wall, settings = self.wall, self.settings
        step, chord = settings.time_step or wall.time_step, settings.chord or wall.chord
        if not (wall.surface and step and chord and wall.mach and wall.speed):
            raise InputError(
                f"{settings.parameters} must state `Reference Mach number`, `Reference "
                "temperature`, `Reynolds length` and `Unsteady physical time step size`. Add them."
            )
        return FlowCase(wall.surface, step, **free_stream(replace(wall, chord=chord)))

    @contextmanager
    def march(self, folder: Path, case: FlowCase) -> Iterator[Advance]:
        if (modes := case.surface.modes) is None:
            raise InputError("TAU needs modes to move the wall by. Add [modes] to the study.")
        self._prepare(folder, case.step)
        yield _March(self, folder.absolute(), modes, case.step).advance

    def _prepare(self, folder: Path, time_step: float) -> None:
        """Set up a folder in which TAU can write without touching the user's case."""
        (folder / OUTPUT).mkdir(parents=True, exist_ok=True)
        for path in self.settings.files:
            shutil.copy(path, folder)
        shutil.copyfile(self.wall.name, folder / GRID)
        text = CACHES.sub(r"\1 ", DEFLECTIONS.sub(rf"\1 {DEFORMATION}", self.text))
        (folder / PARAMETERS).write_bytes(text.encode(errors="surrogateescape"))
        values, mapping = self.given.values, self.given.mapping
        written = values.get("surface output values", "").replace("(none)", "").replace("_", " ")
        rigid = "rigid" in values.get("type of grid movement", "").lower()
        own = {
            "Boundary mapping filename": mapping.absolute() if mapping else "(thisfile)",
            "Unsteady physical time step size": time_step,
            # TAU's default is `static`, which gives a deformed grid no velocity.
            "Type of grid movement": "deformed+rigid" if rigid else "deformed",
            "Surface output values": "_".join(dict.fromkeys([*written.split(), "cp", "wxyz"])),
        }
        _append(folder, {**OWN, **own})

    def filled(self, word: str, values: Mapping[str, object]) -> str:
        known = {"case": self.settings.parameters.parent, **values}
        return re.sub(r"\{(\w+)\}", lambda name: str(known.get(name[1], name[0])), word)


class _March:
    """One run: the motion so far, and the step up to which TAU has a restart file."""

    def __init__(self, tau: Tau, folder: Path, modes: Floats, time_step: float) -> None:
        self.tau, self.folder, self.modes, self.time_step = tau, folder, modes, time_step
        self.journal, self.motion = Journal(folder), list[Floats]()
        self.solved, self.restart, self.warned = 0, str(tau.settings.restart), False

    def advance(self, q: Floats) -> Floats:
        self.motion.append(np.array(q))
        if recalled := self.journal.recall(q):
            for finished in recalled:
                if self._files(finished.restart):
                    self.solved, self.restart = len(self.motion), finished.restart
            return recalled[0].cp
        # This is one step, unless the restart files of recalled steps are gone.
        while self.solved < len(self.motion):
            cp = self._solve(self.solved + 1)
        self.journal.keep(Finished(cp, self.restart))
        return cp

    def _solve(self, step: int) -> Floats:
        folder, surfaces = self.folder, f"{OUTPUT}/*.surface.pval.*"
        displacement = np.tensordot(self.motion[step - 1], self.modes, 1)
        (folder / DEFORMATION).unlink(missing_ok=True)
        self.tau.wall.write_deformation(folder / DEFORMATION, displacement)
        # Displacements are totals, so each step deforms the undeformed grid again.
        _append(folder, {"Primary grid filename": GRID, "Restart-data prefix": self.restart})
        before = set(folder.glob(surfaces))
        self._run_commands(step)
        written = [path for path in sorted(set(folder.glob(surfaces)) - before) if kind_of(path)]
        if not written:
            raise SolveError(
                f"TAU wrote no surface solution in step {step}. The commands must wait for their "
                f"job, as `sbatch --wait` does. See the logs in {folder}."
            )
        try:
            self._require_converged(step)
            cp = read_solutions(written, None, self.tau.given).on(self.tau.wall).cp
            if cp.shape[0] != 1:
                raise InputError(f"it solved {cp.shape[0]} time steps. Let the commands solve one.")
            pressure = cp[:].ravel()
            self._require_velocity(step, written)
        except (InputError, ValueError) as error:
            raise SolveError(f"TAU's output in step {step} cannot be used: {error}") from None
        self._take_restart(step)
        return pressure

    def _run_commands(self, step: int) -> None:
        values = {"parameters": PARAMETERS, "deformation": DEFORMATION, "step": step}
        values["time"], settings = step * self.time_step, self.tau.settings
        for number, command in enumerate(settings.commands, 1):
            words = [self.tau.filled(word, values) for word in command]
            file = self.folder / f"command_{number}.log"
            if status := run_program(words, file, settings.timeout):
                raise failure(f"{words[0]} ended with status {status} in step {step}", status, file)

    def _require_converged(self, step: int) -> None:
        drop, floor = self.tau.settings.drop, self.tau.settings.residual
        if drop == 0 or (found := residuals(self.folder / OUTPUT))[-1] <= floor:
            return
        first = found.max() if drop else found[0]
        course = f"its residual went from {first:.3g} to {found[-1]:.3g}"
        remedy = "Raise `Unsteady inner iterations per time step`"
        if not found[-1] <= first * (10**-drop if drop else 10):
            raise SolveError(f"step {step} of TAU did not converge: {course}. {remedy}.")
        if not drop and not self.warned and found[-1] > first / 10:
            self.warned = True
            log.warning("In step %d of TAU %s only. %s, or set `drop`.", step, course, remedy)

    def _require_velocity(self, step: int, written: list[Path]) -> None:
        if not self.tau.settings.check_velocity:
            return
        fields = all_fields(written, np.asarray(self.tau.wall.point_ids))
        if not shows_velocity(fields, np.array(self.motion[:step]), self.modes, self.time_step):
            raise SolveError(
                f"in step {step}, no field of {written[0]} is the velocity of the moving wall, so "
                "TAU's pressure would lack the aerodynamic damping. The commands must keep `Type "
                "of grid movement: deformed`, the last step's grid and the output value `wxyz`. "
                "If you have shown that the velocity is right, set check_velocity = false."
            )

    def _take_restart(self, step: int) -> None:
        """Go on from the restart that TAU has named, and delete all before the last one."""
        named = os.fsdecode(RESTART.findall((self.folder / PARAMETERS).read_bytes())[-1]).strip()
        new, last = self._files(named), self._files(self.restart)
        if not new or new == last:
            raise SolveError(
                f"TAU added no new `Restart-data prefix` to {self.folder / PARAMETERS} in step "
                f"{step}. Run it on {{parameters}} itself, with `Automatic parameter update` on."
            )
        grids = sorted(self.folder.glob(f"{GRID}.def*"), key=lambda path: path.stat().st_mtime_ns)
        for path in {*self.folder.glob(f"{OUTPUT}/flow.pval.*"), *grids[:-2]} - new - last:
            path.unlink()
        self.solved, self.restart = step, named

    def _files(self, restart: str) -> set[Path]:
        """A restart is one file, or one for each domain."""
        prefix = self.folder / restart
        return set(prefix.parent.glob(f"{escape(prefix.name)}*"))


def _append(folder: Path, values: Mapping[str, object]) -> None:
    with (folder / PARAMETERS).open("ab") as file:
        file.write(os.fsencode("".join(f"\n{key:>45}: {values[key]}" for key in values) + "\n"))
