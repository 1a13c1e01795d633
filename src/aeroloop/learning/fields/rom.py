"""A trained model of surface pressure, with all that is needed to use it safely."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.errors import InputError
from ...data.answer import Answer
from ...data.condition import Condition
from ...data.run import Excerpt, Joined, Run
from ...plugin.flow import Advance
from ...plugin.registry import Registry
from ...plugin.surrogate import Curve, FieldSurrogate, Traceable
from .alignment import Domain
from .between import Interpolated, Neighbour, shocks_move
from .conditions import ConditionRange, at_condition
from .evidence import members_of
from .judging import Judge, Opinions
from .likeness import FlowLikeness
from .noise import RandomPart
from .resting import anchored, is_steady, settled
from .rom_file import read_rom, write_rom
from .scoring import given_to
from .shocks import Shocks
from .station import Station, maps_of, mixed
from .stepping import stepper
from .training_range import TrainingRange
from .trust import UNSOUND, HeldOut, by_statistics, judged_error

STILL = 0.03  # of the trained fluctuation: a flow that varies less is steady

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rom:
    """A fitted field surrogate. It predicts without its training data; `fit_rom` makes one.

    Attributes:
        likenesses: They judge a warm start, longest first. A model's file need not hold any.
        stations: One for each trained flight condition.
        conditions: Their range, if there are several. `domain` is then at the first.
        doubts: Those that hold for every prediction at this flight condition.
        neighbours, shocks: For a steady flow between conditions, what a `Interpolated` is made of.
    """

    plugin: str
    settings: Mapping[str, Any]
    surrogate: FieldSurrogate
    domain: Domain
    training_range: TrainingRange
    held_out: HeldOut
    snapshots: int
    synthetic: bool
    training_seconds: float
    likenesses: Sequence[FlowLikeness]
    stations: Sequence[Station]
    conditions: ConditionRange | None = None
    doubts: Sequence[str] = ()
    neighbours: Sequence[Neighbour] = ()
    shocks: Shocks | None = None

    @property
    def upper(self) -> Bools:
        assert self.domain.surface.upper is not None
        return self.domain.surface.upper

    @property
    def curves(self) -> Mapping[str, Curve]:
        return self.surrogate.curves() if isinstance(self.surrogate, Traceable) else {}

    @property
    def random(self) -> RandomPart | None:
        """The noise that stands for what cannot be predicted, if the flow has any."""
        return next((station.random for station in self.stations if station.random), None)

    @property
    def faults(self) -> list[str]:
        """Why the model must not be used as if it were sound."""
        error = self.held_out.statistics if self.is_random else self.held_out.error
        fault = (
            f"{UNSOUND}, with a held-out error of {error:.3g}. Train "
            "on longer runs in which the modes move independently, or try another plugin"
        )
        return [fault] if error and error > 1 else []

    @property
    def headlines(self) -> list[str]:
        held, kind = self.held_out, "synthetic snapshots" if self.synthetic else "snapshots"
        spanned = f", at {len(self.stations)} conditions: {self.conditions}" * bool(self.conditions)
        score = f"held-out free-run error {held.error:.3f}"
        if self.is_random:
            score = (
                "the buffet is random, so it is modelled as noise and judged by its statistics: "
                f"held-out error of the mean and RMS maps {held.statistics:.3f}"
            )
        lines = [
            f"{self.plugin} trained on {self.snapshots:,} {kind} of {len(self.upper):,} points"
            + spanned,
            f"{score} over {held.steps} steps (0 is exact, and the mean field scores 1)",
        ]
        if self.random and not self.is_random:
            lines.append(
                f"the model lets buffet fade, so from step {self.random.delay} it is topped up"
            )
        return lines

    def at(self, condition: Condition) -> "Rom":
        """The model at one flight condition. A model of one condition refuses any other."""
        spanned, stations = self.conditions, self.stations
        domain = spanned.domain_at(self.domain, condition) if spanned else self.domain
        domain.require_same("The request", condition.stated)
        if spanned is None:
            return self
        weights, bend = spanned.weights(condition), spanned.bend(maps_of(stations, self.upper))
        station = mixed(stations, weights, bend, self.upper)
        doubts = spanned.doubts(condition)
        station = replace(station, trained=station.trained and not doubts)
        neighbours = [] if station.trained else self._steady_neighbours(weights)
        return replace(
            self,
            surrogate=at_condition(self.surrogate, spanned, condition),
            domain=domain,
            conditions=None,
            stations=[station],
            doubts=doubts,
            neighbours=neighbours,
            shocks=self._moving_shocks if neighbours else None,
        )

    @cached_property
    def start(self) -> Run:
        """A warm start on the points of `domain`: a solved one, or between conditions its own."""
        station = self.stations[0]
        if station.cp is None or station.q is None:
            raise InputError("This model was saved without a warm start. Fit it again.")
        start = self.domain.run("start", station.q, station.cp, self.synthetic)
        if self.shocks:
            steady = Interpolated.of(self.neighbours, self.shocks, None).steady
            return replace(start, cp=np.tile(steady, (len(start.q), 1)))
        return start if station.trained else settled(self.surrogate, start, self._period)

    def adopt(self, run: Run) -> tuple[Run, Ints]:
        """Return the run on the model's points, and the place in the run of each of them."""
        spanned = self.conditions
        return (spanned.domain_at(self.domain, run.condition) if spanned else self.domain).adopt(
            run
        )

    def predict(self, run: Run, seed: int | None = 0) -> Answer:
        """Continue a run's pressure under its motion. The answer's `cp` has every row.

        The rows of `cp` that the run has are the warm start. If it has them all, the first 32 are.
        `seed` is that of the flow's random part, which None leaves out.
        """
        _ = run.step  # refuses uneven steps, also after the warm start
        answer = self.predict_motions(run.excerpt(0, self.given_rows(run)), [run.q], seed)[0]
        if not answer.ok:
            raise InputError(f"{run.name}: {answer.reason}")
        return answer

    def predict_motions(
        self, start: Run, motions: Sequence[Floats], seed: int | None = None
    ) -> list[Answer]:
        """Run many motions at once from one warm start. Each begins with the motion of `start`."""
        if self.conditions:
            return self.at(start.condition).predict_motions(start, motions, seed)
        aligned, order = self.domain.adopt(start)
        given, longest = len(start.q), max(len(q) for q in motions)
        first = given - self.surrogate.warm_start
        padded = np.stack([np.pad(q, ((0, longest - len(q)), (0, 0)), "edge") for q in motions])
        models, last = self._models(aligned), aligned.cp[first:]
        judge = Judge(self.stations[0], self.training_range, self.upper, self._doubts(aligned))
        answers, random = [], None if seed is None else self.random
        for q, runs in zip(motions, models.predict(last, padded[:, first:]), strict=True):
            runs = runs.first(len(q) - given)
            cp = random.added_to(runs.best, seed or 0, last) if random else runs.best
            answer = judge.answer(q, runs, cp)
            whole = Joined(start.cp, Excerpt(cp, range(cp.shape[0]), np.argsort(order)))
            answers.append(replace(answer, values={"cp": whole}) if answer.ok else answer)
        return answers

    def assess(self, q: Floats, start: Run | None = None) -> Answer:
        """The `errors` and `doubts` of the motion `q` (steps, modes), which follows `start`.

        Of a long motion, the errors are those of its most active stretch.
        """
        start, length = start or self.start, min(2 * self.held_out.steps, len(q))
        if self.conditions:
            return self.at(start.condition).assess(q, start)
        totals = np.cumsum(np.r_[0, self.training_range.activity(q).sum(axis=1)])
        first = int(np.argmax(totals[length:] - totals[:-length]))
        fading = np.cos(np.pi / 2 * np.minimum(np.arange(length) / self._period, 1))[:, None] ** 2
        part = q[first : first + length]
        eased = part + bool(first) * fading * (start.q[-1] - part)
        answer = self.predict_motions(start, [np.vstack([start.q, eased])], 0)[0]
        doubts = self._doubts(self.domain.adopt(start)[0]) + self.training_range.doubts(q)
        return replace(answer, values={}, doubts=doubts)

    def continued(self, run: Run, seed: int | None = 0) -> Run:
        """Return the whole run, its predicted rows marked as such. Doubts go to the log."""
        answer, given = self.predict(run, seed), self.given_rows(run)
        if by_statistics(answer):
            log.info("The buffet is random: this is one history of many, with their statistics.")
        kind = "error of the mean and RMS" if by_statistics(answer) else "free-run error"
        log.info("Expected %s: %.2g", kind, judged_error(answer))
        for doubt in answer.doubts:
            log.warning("%s: %s.", run.name, doubt)
        earlier = given if run.predicted_from is None else run.predicted_from
        return replace(
            run,
            cp=answer.values["cp"],
            predicted_from=min(given, earlier),
            synthetic=run.synthetic or self.synthetic,
            expected_error=judged_error(answer),
            doubts=answer.doubts,
        )

    def march(
        self, start: Run | None = None, *, seed: int | None = None, outputs: Floats | None = None
    ) -> Advance:
        """Return a function that steps on from the end of `start`, as a flow solver's does.

        Args:
            seed: Of the random part of the flow, which is left out without one.
            outputs: (K, points). If given, a step returns ``outputs @ cp``, which is cheaper.
        """
        start = start or self.start
        if self.conditions:
            return self.at(start.condition).march(start, seed=seed, outputs=outputs)
        aligned, order = self.domain.adopt(start)
        rows = slice(-self.surrogate.warm_start, None)
        weights = None if outputs is None else outputs[:, order]
        pick = np.argsort(order) if weights is None else slice(None)
        step = stepper(self._models(aligned).best, aligned.cp[rows], aligned.q[rows], weights)
        if self.random is None or seed is None:
            return lambda amplitudes: step(amplitudes)[pick]
        draws, patterns = self.random.draw(seed, aligned.cp[rows]), self.random.patterns
        patterns = patterns if weights is None else patterns @ weights.T
        return lambda amplitudes: (step(amplitudes) + next(draws) @ patterns)[pick]

    def given_rows(self, run: Run) -> int:
        rows, needed = run.cp.shape[0], self.surrogate.warm_start
        given = rows if rows < len(run.q) else given_to(self.surrogate)
        if not needed <= given < len(run.q):
            raise InputError(
                f"{run.name} has too few snapshots: {rows} rows of `cp` and {len(run.q)} of `q`. "
                f"Give at least {needed} rows of `cp` to start from, and more rows of `q`."
            )
        return given

    def save(self, path: str | Path) -> None:
        if self.neighbours:
            raise InputError("This model leans on its neighbours. Save the one of all conditions.")
        write_rom(Path(path), self)

    @classmethod
    def load(cls, path: str | Path, registry: Registry | None = None) -> Self:
        return cls(**read_rom(Path(path), registry or Registry.installed()))

    @property
    def _period(self) -> int:
        return round(self.training_range.period)

    @property
    def is_random(self) -> bool:
        """Whether the phase is lost at once, so that only statistics can judge the model."""
        return any(station.random and not station.random.delay for station in self.stations)

    @property
    def _still(self) -> float:
        return STILL * self.held_out.fluctuation

    @cached_property
    def _moving_shocks(self) -> Shocks | None:
        """None unless a shock lies elsewhere at one trained condition than at another."""
        if not len(self.domain.surface.triangles):
            return None
        shocks = Shocks.on(self.domain.surface)
        fields = [station.cp[-1] for station in self.stations if station.cp is not None]
        return shocks if shocks_move(shocks, fields) else None

    def _steady_neighbours(self, weights: Floats) -> list[Neighbour]:
        """Buffeting flows cannot be blended, since their phases part."""
        assert self.conditions
        found = []
        for place in np.flatnonzero(weights):
            rom = self.at(self.conditions.trained[place])
            if not is_steady(rom.start, self._still) or rom.random or not self._moving_shocks:
                return []
            rest = settled(rom.surrogate, rom.start, self._period)
            if not is_steady(rest, self._still):
                return []
            members = members_of(rom.surrogate)
            solved = rom.start.cp[-1:][0]
            found.append(Neighbour(float(weights[place]), rom.surrogate, members, solved, rest))
        return found

    def _models(self, start: Run) -> Opinions:
        if self.shocks:
            steady = start.cp[-1:][0] if is_steady(start, self._still) else None
            blend = Interpolated.of(self.neighbours, self.shocks, steady)
            return Opinions(blend, blend.members(), blend.alone())
        models = [self.surrogate, *members_of(self.surrogate)]
        if not self.stations[0].trained:
            models = anchored(models, start, self._period, self._still)
        return Opinions(models[0], models[1:], ())

    def _doubts(self, start: Run) -> list[str]:
        """Those that hold whatever the motion."""
        unlike = next((e.doubts(start) for e in self.likenesses if e.length <= len(start.q)), [])
        return [*self.faults, *self.doubts, *unlike]
