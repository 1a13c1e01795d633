"""Marches TAU: for each step a deformation file, new parameters, and the user's commands."""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from aeroloop import (
    Advance,
    Floats,
    FlowCase,
    InputError,
    Series,
    SolveError,
    failure,
    read_series,
    run_program,
    write_deformation,
)

from . import TauSettings
from .journal import Finished, Journal
from .monitor import residuals

PARAMETERS, DEFORMATION, OUTPUT = "tau.para", "deformation.nc", "output"
# This key lies inside a group, so it is changed in place. For the others the last value counts.
DEFLECTIONS = re.compile(r"(?m)^([ \t]*RBF basis coordinates and deflections filename[ \t]*:).*")
RESTART = re.compile(r"(?m)^[ \t]*Restart-data prefix[ \t]*:[ \t]*([^#\n]*)")
MAPPING = re.compile(r"(?m)^[ \t]*Boundary mapping filename[ \t]*:[ \t]*([^(#\s][^#\n]*)")


class Tau:
    def __init__(self, settings: TauSettings) -> None:
        self.settings = settings
        for path in (settings.parameters, settings.restart, *settings.files):
            if not path.is_file():
                raise InputError(f"{path}: there is no such file. Check the path.")
        self.text = settings.parameters.read_text(encoding="utf-8", errors="replace")
        if not DEFLECTIONS.search(self.text):
            raise InputError(
                f"{settings.parameters} has no `RBF basis coordinates and deflections filename`. "
                "Add an RBF group for the wall, with `RBF surface format name: netcdf`."
            )

    def fingerprint(self) -> object:
        settings = self.settings.model_dump(exclude={"grid", "timeout"})
        scripts = [
            Path(self._filled(word, {})) for words in self.settings.commands for word in words
        ]
        own = [path for path in scripts if path.is_relative_to(self.settings.parameters.parent)]
        return [settings, Path(self._wall.name), self._mapping(), [p for p in own if p.is_file()]]

    @cached_property
    def _wall(self) -> Series:
        settings = self.settings
        options: dict[str, Any] = {"geometry": settings.grid, "markers": settings.markers}
        return read_series(settings.parameters, plugin="tau", **options)

    def describe(self) -> FlowCase:
        wall, settings = self._wall, self.settings
        step, chord = settings.time_step or wall.time_step, settings.chord or wall.chord
        if not (wall.surface and step and chord and wall.mach and wall.speed):
            raise InputError(
                f"{settings.parameters} must state `Reference Mach number`, `Reference "
                "temperature`, `Reynolds length` and `Unsteady physical time step size`. Add them."
            )
        return FlowCase(wall.surface, step, wall.mach, chord, wall.speed)

    @contextmanager
    def march(self, folder: Path, case: FlowCase) -> Iterator[Advance]:
        if (modes := case.surface.modes) is None:
            raise InputError("TAU needs modes to move the wall by. Add [modes] to the study.")
        folder = folder.absolute()
        self._prepare(folder, case)
        steps, ids, scale = count(1), np.asarray(self._wall.point_ids), self._wall.grid_scale
        journal = Journal(folder)

        def advance(q: Floats) -> Floats:
            step = next(steps)
            if finished := journal.recall(q):
                _append(folder, {"Restart-data prefix": finished.restart})
                return finished.cp
            points, displacement = case.surface.points, np.tensordot(q, modes, 1)
            write_deformation(folder / DEFORMATION, ids, points / scale, displacement / scale)
            cp = self._solve(folder, step, case.step)
            restarts = RESTART.findall((folder / PARAMETERS).read_text("utf-8", "replace"))
            journal.keep(Finished(cp, restarts[-1].strip()))
            return cp

        yield advance

    def _prepare(self, folder: Path, case: FlowCase) -> None:
        """Set up a folder in which TAU can write without touching the user's case."""
        (folder / OUTPUT).mkdir(parents=True, exist_ok=True)
        (folder / "grid").unlink(missing_ok=True)
        (folder / "grid").symlink_to(Path(self._wall.name).absolute())
        for path in self.settings.files:
            shutil.copy(path, folder)
        (folder / PARAMETERS).write_text(DEFLECTIONS.sub(rf"\1 {DEFORMATION}", self.text), "utf-8")
        mapping = self._mapping()
        _append(
            folder,
            {
                "Boundary mapping filename": mapping or "(thisfile)",
                "Grid prefix": "dual",
                "Output files prefix": f"{OUTPUT}/flow",
                "Restart-data prefix": self.settings.restart,
                "Unsteady physical time step size": case.step,
                "Unsteady physical time steps": 1,
                "Output period": 1,
                "Surface output period": 1,
            },
        )

    def _mapping(self) -> Path | None:
        named, case = MAPPING.findall(self.text), self.settings.parameters.parent
        if not named:
            return None
        written = Path(named[-1].strip())
        return next((p for p in (case / written, case / written.name) if p.is_file()), None)

    def _solve(self, folder: Path, step: int, time_step: float) -> Floats:
        # Displacements are totals, so each step deforms the undeformed grid again.
        _append(folder, {"Primary grid filename": "grid"})
        before = set(folder.glob(f"{OUTPUT}/*.surface.pval.*"))
        values = {"parameters": PARAMETERS, "deformation": DEFORMATION, "step": step}
        for number, command in enumerate(self.settings.commands, 1):
            words = [self._filled(word, {**values, "time": step * time_step}) for word in command]
            log = folder / f"command_{number}.log"
            if status := run_program(words, log, self.settings.timeout):
                raise failure(f"{words[0]} ended with status {status} in step {step}", status, log)
        written = sorted(set(folder.glob(f"{OUTPUT}/*.surface.pval.*")) - before)
        if not written:
            raise SolveError(
                f"TAU wrote no surface solution in step {step}. The commands must wait for their "
                f"job, as `sbatch --wait` does. See the logs in {folder}."
            )
        self._require_converged(folder, step)
        try:
            wall, parameters = folder / DEFORMATION, folder / PARAMETERS
            cp = read_series(written, plugin="tau", geometry=wall, parameters=parameters).cp
            if cp.shape[0] != 1:
                raise InputError(f"it solved {cp.shape[0]} time steps. Let the commands solve one.")
            return cp[:].ravel()
        except InputError as error:
            raise SolveError(f"TAU's output in step {step} cannot be used: {error}") from None

    def _require_converged(self, folder: Path, step: int) -> None:
        if not (drop := self.settings.drop):
            return
        found = residuals(folder / OUTPUT)
        if not found[-1] <= max(max(found) / 10**drop, self.settings.residual):
            raise SolveError(
                f"step {step} of TAU did not converge: its residual went from {max(found):.3g} to "
                f"{found[-1]:.3g}. Raise `Unsteady inner iterations per time step`."
            )

    def _filled(self, word: str, values: Mapping[str, object]) -> str:
        known = {"case": self.settings.parameters.parent, **values}
        return re.sub(r"\{(\w+)\}", lambda name: str(known.get(name[1], name[0])), word)


def _append(folder: Path, values: Mapping[str, object]) -> None:
    with (folder / PARAMETERS).open("a", encoding="utf-8") as file:
        file.write("\n" + "".join(f"{key:>45}: {value}\n" for key, value in values.items()))
