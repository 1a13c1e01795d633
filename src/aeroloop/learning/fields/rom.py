"""A trained model of surface pressure, with all that is needed to use it safely."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...base.arrays import Bools, Floats
from ...base.errors import InputError
from ...data.answer import Answer
from ...data.condition import Condition
from ...data.run import Excerpt, Joined, Run, Snapshots
from ...data.surface import Surface
from ...io.storage import read_tree, write_tree
from ...plugin.flow import Advance
from ...plugin.registry import Registry
from ...plugin.surrogate import Curve, FieldSurrogate, Parametric, Steppable, Traceable
from .alignment import Domain
from .conditions import ConditionRange
from .likeness import FlowLikeness
from .scoring import GIVEN, Moments, rms
from .trust import HeldOut, TrainingRange

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WarmStart:
    """The first snapshots of a training run, and that run's mean cp."""

    cp: Floats
    q: Floats
    mean: Floats

    @classmethod
    def of(cls, run: Run, rows: int) -> Self:
        return cls(run.cp[:rows], run.q[:rows], Moments.of(run.cp).mean.astype(np.float32))


def at_condition(
    surrogate: FieldSurrogate, conditions: ConditionRange | None, condition: Condition
) -> FieldSurrogate:
    if conditions is None:
        return surrogate
    assert isinstance(surrogate, Parametric)
    return surrogate.at(conditions.row(condition))


@dataclass(frozen=True)
class Rom:
    """A fitted field surrogate. It predicts without its training data; `fit_rom` makes one.

    Attributes:
        likenesses: They judge a warm start, longest first. A model's file need not hold any.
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
    conditions: ConditionRange | None = None
    starts: Sequence[WarmStart] = ()
    members: Sequence[FieldSurrogate] = ()
    doubts: Sequence[str] = ()
    random: None = None

    def at(self, condition: Condition) -> "Rom":
        """The model at one flight condition. A model of one condition refuses any other."""
        if (spanned := self.conditions) is None:
            self.domain.require_same("The request", condition.stated)
            return self
        domain = spanned.domain_at(self.domain, condition)
        domain.require_same("The request", condition.stated)
        near = self.starts[spanned.nearest(condition)]
        mean = spanned.weights(condition) @ [start.mean for start in self.starts]
        return replace(
            self,
            surrogate=at_condition(self.surrogate, spanned, condition),
            members=[at_condition(member, spanned, condition) for member in self.members],
            domain=domain,
            conditions=None,
            starts=[WarmStart((near.cp + mean - near.mean).astype(np.float32), near.q, mean)],
            doubts=spanned.doubts(condition),
        )

    @property
    def start(self) -> Run:
        """A warm start that is stored in the model, on the points of `domain`."""
        if self.conditions:
            return self.at(self.domain.condition).start
        if not self.starts:
            raise InputError("This model was saved without a warm start. Fit it again.")
        return self.domain.run("start", self.starts[0].q, self.starts[0].cp, self.synthetic)

    @property
    def faults(self) -> list[str]:
        """Why the model must not be used as if it were sound."""
        error = self.held_out.error
        fault = f"the model is worse than the mean field: its held-out error is {error:.3g}"
        return [fault] * (error > 1)

    def assess(self, q: Floats, start: Run | None = None) -> Answer:
        """The `errors` and `doubts` of the motion `q` (steps, modes), which follows `start`."""
        start = start or self.start
        return replace(self.predict_motions(start, [np.vstack([start.q, q])])[0], values={})

    @property
    def upper(self) -> Bools:
        assert self.domain.surface.upper is not None
        return self.domain.surface.upper

    @property
    def curves(self) -> Mapping[str, Curve]:
        return self.surrogate.curves() if isinstance(self.surrogate, Traceable) else {}

    @property
    def headlines(self) -> list[str]:
        kind = "synthetic snapshots" if self.synthetic else "snapshots"
        return [
            f"{self.plugin} trained on {self.snapshots:,} {kind} of {len(self.upper):,} points",
            f"held-out free-run error {self.held_out.error:.3f} over {self.held_out.steps} steps "
            "(0 is exact, and the mean field scores 1)",
        ]

    def predict(self, run: Run) -> Answer:
        """Continue a run's pressure under its motion. The answer's `cp` has every row.

        The rows of `cp` that the run has are the warm start. If it has them all, the first 32 are.
        """
        _ = run.step  # refuses uneven steps, also after the warm start
        answer = self.predict_motions(run.excerpt(0, self.given_rows(run)), [run.q])[0]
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
        fields = self.surrogate.predict(aligned.cp[first:], padded[:, first:])
        answers, back = [], np.argsort(order)
        unlike = next(
            (each.doubts(aligned) for each in self.likenesses if each.length <= given), []
        )
        for q, field in zip(motions, fields, strict=True):
            rows = range(len(q) - given)
            cp = Joined(start.cp, Excerpt(field, rows, back))
            answers.append(self._judged(cp, Excerpt(field, rows), q, unlike))
        return answers

    def continued(self, run: Run) -> Run:
        """Return the whole run, its predicted rows marked as such. Doubts go to the log."""
        answer, given = self.predict(run), self.given_rows(run)
        log.info("Expected free-run error: %.2f", answer.errors["relative"])
        for doubt in answer.doubts:
            log.warning("%s: %s.", run.name, doubt)
        earlier = given if run.predicted_from is None else run.predicted_from
        return replace(
            run,
            cp=answer.values["cp"],
            predicted_from=min(given, earlier),
            synthetic=run.synthetic or self.synthetic,
            expected_error=answer.errors["relative"],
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
        if outputs is not None:
            whole = self.march(start, seed=seed)
            return lambda amplitudes: outputs @ whole(amplitudes)
        aligned, order = self.domain.adopt(start)
        length, back = self.surrogate.warm_start, np.argsort(order)
        cp, q = aligned.cp[-length:], aligned.q[-length:]
        if isinstance(self.surrogate, Steppable):
            step = self.surrogate.march(cp, q)
            return lambda amplitudes: step(amplitudes)[back]

        def advance(amplitudes: Floats) -> Floats:
            nonlocal cp, q
            q = np.vstack([q[-length:], amplitudes])
            cp = np.vstack([cp[1:], self.surrogate.predict(cp, q[None])[0][:]])
            return cp[-1].take(back)  # type: ignore[no-any-return]

        return advance

    def given_rows(self, run: Run) -> int:
        rows, needed = run.cp.shape[0], self.surrogate.warm_start
        given = rows if rows < len(run.q) else max(GIVEN, needed)
        if not needed <= given < len(run.q):
            raise InputError(
                f"{run.name} has too few snapshots: {rows} rows of `cp` and {len(run.q)} of `q`. "
                f"Give at least {needed} rows of `cp` to start from, and more rows of `q`."
            )
        return given

    def _judged(self, cp: Snapshots, predicted: Snapshots, q: Floats, unlike: list[str]) -> Answer:
        steps = predicted.shape[0]
        sample = np.vstack([predicted[steps - 1 :], predicted[:: 1 + steps // 40]])
        if not (abs(sample) < 1e3).all():
            reason = "the model diverges under this motion. Train it on motions like this one."
            return Answer({}, "surrogate", status="failed", reason=reason)
        fluctuation = rms(Moments.of(sample).rms[self.upper])
        relative = self.held_out.estimate(steps, self.training_range.novelty(q), fluctuation)
        errors = {"relative": relative, "cp": relative * fluctuation}
        return Answer(
            {"cp": cp},
            "surrogate",
            errors,
            [*self.faults, *self.doubts, *unlike, *self.training_range.doubts(q)],
        )

    def save(self, path: str | Path) -> None:
        about = {
            "points": len(self.upper),
            "modes": self.domain.mode_count,
            "time_step": self.domain.step,
            "warm_start": self.surrogate.warm_start,
            "snapshots": self.snapshots,
            "held_out_error": self.held_out.error,
            "synthetic": self.synthetic,
            "training_seconds": self.training_seconds,
        }
        tree = {
            "job": "buffet",
            "plugin": self.plugin,
            "settings": self.settings,
            "about": about,
            "domain": asdict(self.domain),
            "envelope": asdict(self.training_range),
            "likenesses": [asdict(likeness) for likeness in self.likenesses],
            "held_out": asdict(self.held_out),
            "state": self.surrogate.state(),
            "conditions": self.conditions and asdict(self.conditions),
            "starts": [asdict(start) for start in self.starts],
            "members": [member.state() for member in self.members],
        }
        write_tree(Path(path), "model", tree, "ROM")

    @classmethod
    def load(cls, path: str | Path, registry: Registry | None = None) -> Self:
        tree = read_tree(Path(path), "model")
        if tree["job"] != "buffet":
            raise InputError(f"{path} is a model of a table. Give one that was trained on runs.")
        plugin, settings = tree["plugin"], tree["settings"]

        def restored(state: Any) -> Any:
            surrogate = (registry or Registry.installed()).create("surrogate", plugin, settings)
            surrogate.restore(state)
            return surrogate

        return cls(
            plugin,
            settings,
            restored(tree["state"]),
            Domain(**{**tree["domain"], "surface": Surface(**tree["domain"]["surface"])}),
            TrainingRange(**tree["envelope"]),
            HeldOut(**tree["held_out"]),
            tree["about"]["snapshots"],
            tree["about"]["synthetic"],
            tree["about"]["training_seconds"],
            [FlowLikeness(**likeness) for likeness in tree.get("likenesses", ())],
            ConditionRange(**tree["conditions"]) if tree.get("conditions") else None,
            [WarmStart(**start) for start in tree.get("starts", ())],
            [restored(state) for state in tree.get("members", ())],
        )
