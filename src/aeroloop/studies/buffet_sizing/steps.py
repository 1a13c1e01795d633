"""The tables that a cycle gives to the sizing study and to the buffet study."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...base.errors import InputError, suggest
from ...plugin.settings import merged, validate
from ...plugin.solver import Remeshable
from ...plugin.study import SHARED, StudyFile
from ..buffet.config import BuffetStudy
from .config import BuffetSizingStudy

MODES = "shell_fe"
TRAINING = ("data", "excitation", "surrogate", "motions", "sweep", "conditions")


@dataclass(frozen=True)
class Steps:
    settings: BuffetSizingStudy
    study: StudyFile

    def check(self) -> None:
        """Find a mistake in [buffet] now, and not after the first sizing."""
        where, known = f"{self.study.name}: buffet", self._fields("solver", self._solver)
        if "loads_with" not in known:
            raise InputError(
                f"{self.study.name}: the solver {self._solver!r} takes no load cases. Use one of "
                "the FE solvers, such as shell_fe."
            )
        self._check_case()
        buffet = validate(BuffetStudy, self.buffet({}), where, self.study.folder)
        if not buffet.loads.cases:
            raise InputError(f"{where}.loads.cases: the wing is sized for these. Allow some.")

    def sizing(
        self, start: Mapping[str, float], loads: Path | None, *, no_thinner: bool, checked: bool
    ) -> dict[str, Any]:
        """Size from the design `start`, for the manoeuvres and the buffet `loads`."""
        own = (*SHARED, "buffet", "cycles")
        tables = {key: table for key, table in self.study.tables.items() if key not in own}
        if self._surrogate_is_a_rom:
            del tables["surrogate"]
        keys = ("initial", "min") if no_thinner else ("initial",)
        variables = {name: dict.fromkeys(keys, x) for name, x in start.items()}
        changes: dict[str, Any] = {"variables": variables, "search": {"mesh_check": checked}}
        if loads:
            changes["solver"] = {"loads": str(loads), "loads_with": self.settings.cycles.case}
        return merged(tables, changes)

    def buffet(
        self, design: Mapping[str, float], model: Path | None = None, solved: bool = False
    ) -> dict[str, Any]:
        """Find the response of `design`, with a trained `model` once there is one."""
        given = self.settings.buffet
        plugin = given.get("modes", {}).get("plugin", MODES)
        known = self._fields("mode_shapes", plugin)
        structure = {key: v for key, v in self.settings.solver.settings.items() if key in known}
        modes = {"plugin": plugin, "settings": structure | {"thickness": dict(design)}}
        tables = merged({"modes": modes, "flutter": {"budget": 0}}, given)
        if self._surrogate_is_a_rom:
            tables["surrogate"] = self.study.tables["surrogate"]
        if model:
            tables = {key: table for key, table in tables.items() if key not in TRAINING}
            tables["model"] = str(model)
        response = tables["response"]
        response["solve"] = []
        if solved:
            response["solve"] = given["response"].get("solve", response["dynamic_pressures"])
        elif model:
            tables.pop("solver", None)
            del tables["flutter"]
        return tables

    @property
    def checks_mesh(self) -> bool:
        solver = self._built
        remeshable = isinstance(solver, Remeshable) and solver.refined(2) is not None
        return remeshable and self.settings.search.mesh_check

    def _check_case(self) -> None:
        if (case := self.settings.cycles.case) not in (cases := self._built.model.cases):
            hint = suggest(case, cases)
            raise InputError(f"{self.study.name}: cycles.case: there is no case {case!r}. {hint}")

    @property
    def _built(self) -> Any:
        return self.study.create("solver", self.settings.solver)

    @property
    def _solver(self) -> str:
        return self.settings.solver.plugin

    @property
    def _surrogate_is_a_rom(self) -> bool:
        """`--plugin pod_linear` sets the study's own [surrogate], and can only mean the flow's."""
        entry = self.study.registry.find(self.settings.surrogate.plugin, "surrogate")
        return entry.plugin.job == "buffet"

    def _fields(self, kind: Any, name: str) -> Mapping[str, object]:
        return self.study.registry.find(name, kind).plugin.settings.model_fields
