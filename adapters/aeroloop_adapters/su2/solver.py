"""Marches SU2 from its steady solution, moving the wall by the modes."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from aeroloop import Floats, FlowCase, InputError, Series, SolveError
from aeroloop.base.arrays import Ints
from aeroloop.data.condition import FREE_STREAM, Condition
from aeroloop.io.loading import read_series
from aeroloop.plugin.flow import Advance

from . import Su2Settings, options
from .config import Config
from .process import child

START = "steady.json"
KEYS = {"mach": "MACH_NUMBER", "alpha_deg": "AOA", "reynolds": "REYNOLDS_NUMBER"}


@dataclass(frozen=True)
class _Start:
    """The steady solution, its last residual, and the free stream's pressures in SU2's units."""

    state: bytes
    residual: float
    static: float
    dynamic: float


class Su2:
    def __init__(self, settings: Su2Settings) -> None:
        self.settings = settings
        self.config = config = Config.read(settings.config)
        options.require_suitable(config)
        if not (mesh := config.mesh):
            raise InputError(
                f"{config.path}: MESH_FILENAME names {config.keys.get('MESH_FILENAME')}, which "
                "is no .su2 file. Correct it; SU2_DEF converts a CGNS mesh."
            )
        self.given, self.mesh = config.keys, mesh
        self.walls = [str(marker) for marker in settings.markers or config.plotted]
        if not self.walls:
            raise InputError(
                f"{settings.config} has no MARKER_PLOTTING. Name the wall in `markers`."
            )
        self._start: _Start | None = None

    def fingerprint(self) -> object:
        settings = self.settings.model_dump(exclude={"config", "environment", "timeout"})
        given: dict[str, object] = {**self.given, "MESH_FILENAME": self.mesh}
        if self.config.number("GAMMA_VALUE") != self.config.gamma:
            given.pop("GAMMA_VALUE", None)  # SU2 ignores it
        return [settings, given]

    @cached_property
    def _wall(self) -> Series:
        config = self.settings.config
        return read_series(self.mesh, plugin="mesh", markers=self.walls, parameters=config)

    def describe(self) -> FlowCase:
        wall, step = self._wall, self.settings.time_step or self.config.fixed_step
        if not step:
            raise InputError(f"{self.settings.config} has no fixed TIME_STEP. Set `time_step`.")
        if not (wall.surface and wall.mach and wall.chord and wall.speed):
            raise InputError(
                f"{self.settings.config} must state MACH_NUMBER and REF_LENGTH in SI. Add them."
            )
        flow = self.config.flow()
        flow["alpha_deg"] = self.config.incidence or 0.0
        return FlowCase(wall.surface, step, **{name: flow[name] for name in FREE_STREAM})

    def at(self, condition: Condition) -> "Su2":
        if condition.reynolds and not self.config.sets_reynolds:
            raise InputError(f"{self.config.path} has no use for a Reynolds number. Leave it out.")
        other = copy(self)
        other.given = self.given | {KEYS[k]: repr(float(v)) for k, v in condition.stated.items()}
        other.config, other._start = replace(self.config, keys=other.given), None
        return other

    @contextmanager
    def march(self, folder: Path, case: FlowCase) -> Iterator[Advance]:
        settings, (point_ids, modes) = self.settings, self._moving(case)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self.mesh, folder / options.MESH)
        self._start = start = self._start or self._solve_steady(folder)
        (folder / START).write_bytes(start.state)
        unsteady = options.unsteady(self.given, settings, case.step, self.walls)
        options.write_options(folder / "unsteady.cfg", unsteady)
        with child(folder, "unsteady.log", settings.environment) as su2:
            su2.ask({"markers": self.walls, "point_ids": point_ids.tolist()})
            for large in (START, options.MESH):
                (folder / large).unlink()

            def advance(q: Floats) -> Floats:
                answer = su2.ask(np.tensordot(q, modes, 1).tolist(), settings.timeout)
                self._require_converged(answer, start, su2.log)
                cp = (np.array(answer["pressure"]) - start.static) / start.dynamic
                return np.resize(cp, len(case.surface.points))

            for _ in range(settings.settle):
                advance(np.zeros(len(modes)))
            yield advance

    def _moving(self, case: FlowCase) -> tuple[Ints, Floats]:
        """The wall's points in the mesh, and their modes in SU2's axes."""
        modes, ids = case.surface.modes, np.asarray(self._wall.point_ids)
        if modes is None:
            raise InputError("SU2 needs modes to move the wall by. Add [modes] to the study.")
        if (ids >= 0).all():
            return ids, modes
        # A 2D wall is shown as a strip in x and z, with each point twice, and solved in x and y.
        return ids[ids >= 0], modes.reshape(len(modes), 2, -1, 3).mean(axis=1)[..., ::2]

    def _solve_steady(self, folder: Path) -> _Start:
        settings = self.settings
        options.write_options(folder / "steady.cfg", options.steady(self.given, settings))
        with child(folder, "steady.log", settings.environment) as su2:
            answer = su2.ask(None)
        if not answer["drop"] >= settings.steady_drop:
            raise SolveError(
                f"SU2's steady start did not converge: its residual fell {answer['drop']:.1f} of "
                f"{settings.steady_drop:g} orders. Raise `steady_iterations`; or, if the flow "
                f"oscillates by itself, lower `steady_drop` and set `settle`. See {su2.log}."
            )
        static = (self.config.gamma - 1) * answer["internal_energy"]
        return _Start((folder / START).read_bytes(), answer["residual"], static, answer["dynamic"])

    def _require_converged(self, answer: dict[str, Any], start: _Start, log: Path) -> None:
        # A wall at rest leaves no residual to reduce, so one as low as the steady start's passes.
        settled = answer["residual"] <= start.residual and not self.settings.settle
        converged = settled or answer["drop"] >= self.settings.drop
        if not (converged and np.isfinite(answer["pressure"]).all()):
            raise SolveError(
                f"a time step of SU2 did not converge: its residual fell {answer['drop']:.1f} of "
                f"{self.settings.drop:g} orders. Raise `inner_iterations`, or lower the time step "
                f"or the amplitude. See {log}."
            )
