"""Runs the cycles: size the wing, find its buffet loads, and size it for those."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...execution.calls import PausedError
from ...execution.context import Context
from ...plugin.study import Outcome
from ..sizing.record import FILE, StudyRecord
from .config import BuffetSizingStudy
from .cycle import Cycle
from .report import headlines, sections
from .steps import Steps
from .summary import summarise

log = logging.getLogger(__name__)


def run_buffet_sizing(settings: BuffetSizingStudy, context: Context) -> Outcome:
    steps = Steps(settings, context.study)
    steps.check()
    context.claim({"variables": sorted(settings.variables)}, [FILE])
    loop = Loop(settings, steps, context)
    fault = loop.run()
    summary = summarise(loop.cycles, loop.compared, fault, loop.no_thinner, context.folder)
    outcome = Outcome(summary, headlines(loop.cycles, summary), sections(loop.cycles, summary))
    # `verify` solves the last design under the load cases that it was sized for.
    return StudyRecord.of(context, outcome, loop.cycles[-1].tables).save(context)


@dataclass
class Loop:
    """The cycles so far, and the ROM that the first one trained.

    Attributes:
        no_thinner: Set once a lighter wing has drawn higher loads. Near a resonance the cycles
            would otherwise swing between a light wing with high loads and a heavy one with low.
        checking: Whether each sizing checks its mesh. The first cycles save that time.
        compared: Designs without and with buffet loads, on one mesh.
    """

    settings: BuffetSizingStudy
    steps: Steps
    context: Context
    cycles: list[Cycle] = field(default_factory=list)
    model: Path | None = None
    no_thinner: bool = False
    checking: bool = False
    compared: tuple[Cycle, Cycle] | None = None

    def run(self) -> str:
        """Return why the last design is not known to carry its own buffet loads, if it is not."""
        checks_mesh = self.steps.checks_mesh
        if fault := self._settle(final=not checks_mesh):
            return fault
        # Sized from the same design, the two differ by buffet and not by the search's path.
        last = self.cycles[-1]
        bare = self._sized(last.best["inputs"], None, "without-buffet") if last.earlier else last
        self.compared, self.checking = (bare, last), checks_mesh
        return self._settle(final=True) if self.checking else ""

    def _settle(self, *, final: bool) -> str:
        live, limits = final and "solver" in self.settings.buffet, self.settings.cycles
        for _ in range(limits.most + (not self.cycles)):
            last = self.cycles[-1] if self.cycles else None
            start = last.best["inputs"] if last else {}
            self.cycles.append(self._sized(start, last, f"cycle-{len(self.cycles)}/sizing"))
            if not self.cycles[-1].best["feasible"]:
                return self.cycles[-1].sizing.headlines[0]
            cycle = self._respond(solved=False)
            if live and not _fault(cycle) and (self._settled(cycle) or self._was_corrected()):
                cycle = self._respond(solved=True)
            if (fault := _fault(cycle)) or self._settled(cycle):
                return fault
            gain = -cycle.objective_change * self.settings.goal().sign
            higher = bool(cycle.load_changes.max() > limits.load_tolerance)
            self.no_thinner |= higher and gain > limits.objective_tolerance
        return f"The loads have not settled in {limits.most} cycles. Raise cycles.most."

    def _sized(self, start: dict[str, float], earlier: Cycle | None, folder: str) -> Cycle:
        loads = earlier.loads_file if earlier else None
        log.info("Sizing %s buffet loads, in %s.", "with" if loads else "without", folder)
        # After a check of the mesh, a free search would wander off on the coarser one again.
        no_thinner = bool(earlier and (self.no_thinner or earlier.sizing.summary["mesh"]))
        tables = self.steps.sizing(start, loads, no_thinner=no_thinner, checked=self.checking)
        sized = self.context.call("sizing", tables, folder)
        if not sized.summary["best"]["outputs"]:
            raise PausedError(f"In {folder}: {sized.headlines[0]}")
        return Cycle(earlier, self.settings.goal().objective, tables, sized)

    def _respond(self, *, solved: bool) -> Cycle:
        number, cycle = len(self.cycles) - 1, self.cycles[-1]
        log.info("Cycle %d: %s the response.", number, "solving" if solved else "predicting")
        tables = self.steps.buffet(cycle.best["inputs"], self.model, solved)
        folder = f"cycle-{number}/{'coupled' if solved else 'buffet'}"
        outcome = self.context.call("buffet", tables, folder)
        self.model = Path(tables.get("model") or outcome.folder.absolute() / "model.h5")
        self.cycles[-1] = replace(cycle, buffet=outcome)
        return self.cycles[-1]

    def _settled(self, cycle: Cycle) -> bool:
        limits, changes = self.settings.cycles, cycle.load_changes
        if cycle.source == "solver":  # it has only to show that the loads are no higher
            return bool(changes.max() <= max(limits.load_tolerance, cycle.scatter))
        if self.checking:  # the objective has settled, and has changed only with the mesh
            return bool(changes.max() <= limits.load_tolerance)
        steady = abs(cycle.objective_change) <= limits.objective_tolerance
        moved = changes if self.no_thinner else abs(changes)
        return bool(steady and moved.max() <= limits.load_tolerance)

    def _was_corrected(self) -> bool:
        """Once the solver has found higher loads than the ROM, only its own can end the cycles."""
        return any(cycle.source == "solver" for cycle in self.cycles[:-1])


def _fault(cycle: Cycle) -> str:
    assert cycle.buffet
    for response in cycle.responses:
        if response.get("motion") in ("growing", "diverged", "limit cycle"):
            return (
                f"The wing is unstable at a dynamic pressure of {response['dynamic_pressure']:g}. "
                "Stiffen it, as with a limit on `frequency` or `tip_twist`."
            )
    failures = cycle.buffet.summary["failures"]
    return "" if cycle.buffet.passed else f"The buffet study failed: {'; '.join(failures)}."
