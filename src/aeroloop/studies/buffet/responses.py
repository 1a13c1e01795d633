"""The step of a study that couples the structure to the flow, and delivers its loads."""

import logging
from dataclasses import dataclass, field, replace
from itertools import product
from math import ceil
from pathlib import Path
from typing import Any

from ...aeroelastic.coupling import Structure
from ...aeroelastic.record import Record, Recorder
from ...base.progress import track
from ...io.frames import write_csv
from ...io.writing import RESULT, written_as
from ...learning.hierarchy import Hierarchy
from ...plugin.study import Outcome
from .buffet_loads import Gauges
from .config import BuffetStudy, ResponseSettings
from .coupled import REST_STEPS, CoupledRom, CoupledSolver
from .flutter.stability import Stability
from .load_cases import CriticalInstant, covering, critical_cases, described, write_cases
from .report.responses import headlines, sections
from .response import Response, is_sustained, run_until_settled

USUAL_STEPS, MOST_SOLVED_STEPS = 500, 4000
KICKED_PERIODS, SOLVED_PERIODS = 6, 24
DRIFTS = (
    "the model does not keep its buffet at one strength, so the run was kept short. A nonlinear "
    "model such as hybrid_rom can"
)

log = logging.getLogger(__name__)


@dataclass
class Responses:
    """Each case is predicted, and those that are listed in `solve` are then solved too."""

    study: BuffetStudy
    gauges: Gauges
    rom: CoupledRom
    solver: CoupledSolver | None
    stability: Stability
    folder: Path
    found: list[Response] = field(default_factory=list)
    _critical: dict[tuple[float, float], list[CriticalInstant]] = field(default_factory=dict)

    @property
    def settings(self) -> ResponseSettings:
        assert self.study.response
        return self.study.response

    @property
    def step(self) -> float:
        return self.gauges.elastic.wing.domain.step

    def run(self) -> Outcome:
        settings = self.settings
        for stale in self.folder.glob("loads/*"):  # so that no file outlives the case it was of
            if written_as(stale) == RESULT:
                stale.unlink()
        cases = list(product(settings.frequency_factors, settings.dynamic_pressures))
        with track("Coupled responses", len(cases)) as advance:
            for factor, pressure in cases:
                self._predict(pressure, factor)
                advance(1)
        if listed := [each for each in self.found if each.case[0] in settings.solve]:
            self._solve(listed)
        summary = {
            "flow": "buffeting" if self.rom.buffets else "steady",
            "modes": self.gauges.elastic.summary,
            "responses": [each.summary for each in self.found],
            "load_cases": self._load_cases(),
            "failures": [
                f"response at {each.case[0]:g}: {each.answer.reason}"
                for each in self.found
                if not each.answer.ok
            ],
        }
        shown = self.found, self.gauges, summary
        return Outcome(summary, headlines(*shown), sections(*shown))

    def _predict(self, pressure: float, factor: float) -> None:
        rom, settings = self.rom, self.settings
        structure = rom.elastic.structure(pressure, rom.static, 0, factor, settings.kick)
        roots, doubts = self.stability.roots(structure), self.stability.doubts(structure)
        least = settings.steps or USUAL_STEPS
        most = max(min(settings.max_steps, REST_STEPS) if rom.drifts else settings.max_steps, least)
        structure = replace(structure, steps=most, kick_at=most * rom.buffets)
        if not is_sustained(structure, roots):
            structure = replace(structure, steps=(least := self._kicked_steps(structure)))
        advance = rom.march(rom.seed if rom.buffets else None)
        instants = structure.instants(advance, rom.elastic.wing.loads, self.step)
        recorder = Recorder(instants, self.gauges.stations.weights)
        stopped = not run_until_settled(recorder, structure, self.step, roots, least)
        record = recorder.record()
        answer = rom.judged({"q": record.q})
        answer = replace(answer, doubts=[*answer.doubts, *doubts, *[DRIFTS] * rom.drifts])
        self._add(Response(structure, factor, answer, roots), record, stopped)

    def _solve(self, predicted: list[Response]) -> None:
        assert self.solver
        structures = [self._question(each) for each in predicted]
        hierarchy = Hierarchy("verify", self.rom, self.solver, self.rom)
        answers = hierarchy.confirm([vars(structure) for structure in structures], "listed")
        for each, structure, answer in zip(predicted, structures, answers, strict=True):
            if not answer.ok:
                self.found.append(Response(structure, each.factor, answer))
                continue
            record = Record.of(answer.values, self.gauges.stations.weights)
            kicked, stopped = record.q[structure.kick_at :], len(record.q) < structure.steps
            roots = (
                self.stability.solved_roots(structure, record.q)
                if structure.kick.any() and len(kicked)
                else []
            )
            quiet = record if stopped else record.part(0, structure.kick_at or None)
            self._add(Response(structure, each.factor, answer, roots), quiet, stopped)

    def _question(self, predicted: Response) -> Structure:
        """In buffet the solver first shows the response, and then the decay of a kick."""
        structure = predicted.structure
        period = structure.period(self.step)
        needed = ceil((predicted.start + SOLVED_PERIODS * period) / USUAL_STEPS) * USUAL_STEPS
        quiet = self.settings.steps or min(needed, MOST_SOLVED_STEPS)
        if not structure.kick_at:
            settles = predicted.motion == "limit cycle"
            return replace(structure, steps=quiet if settles else self._kicked_steps(structure))
        kicked = min(ceil(KICKED_PERIODS * period), quiet) * bool(structure.kick.any())
        log.info("The solver's response at %g takes %d steps.", predicted.case[0], quiet + kicked)
        return replace(structure, steps=quiet + kicked, kick_at=quiet)

    def _kicked_steps(self, structure: Structure) -> int:
        needed = max(USUAL_STEPS, ceil(KICKED_PERIODS * structure.period(self.step)))
        return self.settings.steps or min(needed, MOST_SOLVED_STEPS)

    def _add(self, response: Response, record: Record, stopped: bool) -> None:
        """Write a record's tables and take its critical instants, so that it need not be kept."""
        response = response.analysed(record, stopped, self.gauges)
        (pressure, factor), files = response.case, {}
        self._critical[response.case] = []  # a solved response takes the place of the predicted one
        if response.loads:
            part = record.part(response.start)
            source = "solved" if response.answer.source == "solver" else "predicted"
            for kind, frame in self.gauges.tables(part, pressure, response.start).items():
                files[kind] = f"loads/q{pressure:.10g}-f{factor:.10g}-{source}-{kind}.csv"
                write_csv(self.folder / files[kind], RESULT, frame)
            self._critical[response.case] = critical_cases(
                response.loads, part, pressure, len(self.found), self.study.loads.cases
            )
        self.found.append(replace(response, files=files))

    def _load_cases(self) -> dict[str, Any] | None:
        candidates = [case for cases in self._critical.values() for case in cases]
        cases, shortfall = covering(candidates, self.study.loads.cases)
        if not cases:
            return None
        listed = described(cases, self.gauges)
        for entry in listed:
            summary = self.found[entry["response"]].summary
            entry |= {key: summary[key] for key in ("source", "doubts")}
        files = write_cases(cases, self.gauges, self.folder, bool(self.study.modes))
        return {
            "content": self.gauges.content,
            "files": files,
            "cases": listed,
            "shortfall": shortfall,
        }
