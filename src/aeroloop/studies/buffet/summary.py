"""What a buffet study found about its ROM, and that part of `summary.json`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from ...data.run import Run
from ...execution.calls import SolverCalls
from ...learning.fields.repeats import NOTICED, repeated_shares
from ...learning.fields.rom import Rom
from .config import BuffetStudy
from .sweep import SweepResult
from .trainer import RomTrainer
from .trials import Trial
from .wing import Wing


@dataclass(frozen=True)
class Findings:
    """The results of a study.

    Attributes:
        forecasts: Named motions that were only predicted, each with its doubts.
        solver: The calls that solved the excitation and the named motions.
        unsolved: Why each named motion that the solver could not answer has no test.
    """

    study: BuffetStudy
    wing: Wing
    trainer: RomTrainer
    trials: Sequence[Trial]
    forecasts: Sequence[tuple[Run, Sequence[str]]]
    sweep: Sequence[SweepResult]
    solver: SolverCalls | None
    unsolved: Mapping[str, str]

    @property
    def rom(self) -> Rom:
        return self.trainer.rom

    @cached_property
    def failures(self) -> list[str]:
        """The checks that the study failed, in words."""
        return [
            *self.rom.faults,
            *(trial.failure for trial in self.trials if trial.failure),
            *(f"{name}: {reason}" for name, reason in self.unsolved.items()),
            *(
                f"{result.case.name}: {result.doubts[0]}"
                for result in self.sweep
                # Without a solver, or under `replace`, a doubted case is marked but expected.
                if result.doubts and (result.source == "solver" or self._could_have_solved)
            ),
        ]

    @property
    def _could_have_solved(self) -> bool:
        return bool(self.solver and self.study.sweep and self.study.sweep.policy == "auto")

    @cached_property
    def repeats(self) -> dict[str, str]:
        """A notice for each test of which a part was trained on."""
        tests = [trial.run for trial in self.trials]
        shares = repeated_shares(tests, [*self.trainer.runs, *self.trainer.added_runs])
        return {
            run.name: f"{share:.0%} of its snapshots were trained on, which flatters its error"
            for run, share in zip(tests, shares, strict=True)
            if share > NOTICED
        }

    @cached_property
    def summary(self) -> dict[str, Any]:
        tests = {trial.run.name: trial.summary(self.wing) for trial in self.trials}
        for name, notice in self.repeats.items():
            tests[name]["doubts"].append(notice)
        errors = [test["error"] for test in tests.values()]
        return {
            "surrogate": self.rom.plugin,
            "synthetic": self.rom.synthetic,
            "axes": self.wing.frame and self.wing.frame.directions,
            "failures": self.failures,
            "held_out": asdict(self.rom.held_out),
            "mean_error": sum(errors) / len(errors) if errors else None,
            "tests": tests,
            "predictions": {run.name: {"doubts": list(doubts)} for run, doubts in self.forecasts},
            "sweep": [result.summary(self.wing) for result in self.sweep],
            "seconds": self.seconds,
        }

    @property
    def seconds(self) -> dict[str, float | None]:
        """Wall times. `sweep_by_solver` is an estimate, from the measured time of a solver step."""
        trainer, cases = self.trainer, [result for result in self.sweep if result.steps]
        timed = [self.solver.stored(key) for key in self.solver.asked] if self.solver else []
        steps = sum(answer.values["cp"].shape[0] for answer in timed if answer.ok)
        step = sum(answer.seconds for answer in timed if answer.ok) / steps if steps else None
        solved = sum(result.steps for result in cases if result.source == "solver")
        rom_step = trainer.seconds_per_step()
        return {
            "rom_training": trainer.training_seconds,
            "rom_step": rom_step,
            "solver_step": step,
            "training_runs": step and step * sum(len(run.time) for run in trainer.runs),
            "sweep_solved": step and step * solved,
            "sweep_by_solver": step and step * sum(result.steps for result in cases),
            "sweep_predicted": rom_step * sum(result.steps for result in cases),
        }

    @property
    def headlines(self) -> list[str]:
        lines = list(self.rom.headlines)
        lines += [trial.headline(self.wing) for trial in self.trials]
        for name, test in self.summary["tests"].items():
            lines += [f"{name}: {doubt}" for doubt in test["doubts"]]
        if self.sweep:
            checked = sum(result.checked for result in self.sweep)
            doubted = sum(bool(result.doubts) for result in self.sweep)
            lines.append(
                f"sweep: {checked} cases from the solver, {len(self.sweep) - checked} predicted "
                f"and unchecked, {doubted} with doubts"
            )
        return lines
