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
from ...data.run import Excerpt, Joined, Run, Snapshots
from ...data.surface import Surface
from ...io.storage import read_tree, write_tree
from ...plugin.flow import Advance
from ...plugin.registry import Registry
from ...plugin.surrogate import Curve, FieldSurrogate, Steppable, Traceable
from .alignment import Domain
from .likeness import FlowLikeness
from .scoring import GIVEN, Moments, rms
from .trust import HeldOut, TrainingRange

log = logging.getLogger(__name__)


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

    def predict_motions(self, start: Run, motions: Sequence[Floats]) -> list[Answer]:
        """Run many motions at once from one warm start. Each begins with the motion of `start`."""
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
        )

    def march(self, start: Run) -> Advance:
        """Return a function that steps on from the end of `start`, as a flow solver's does."""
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
        return Answer({"cp": cp}, "surrogate", errors, unlike + self.training_range.doubts(q))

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
        }
        write_tree(Path(path), "model", tree, "ROM")

    @classmethod
    def load(cls, path: str | Path, registry: Registry | None = None) -> Self:
        tree = read_tree(Path(path), "model")
        if tree["job"] != "buffet":
            raise InputError(f"{path} is a model of a table. Give one that was trained on runs.")
        plugin, settings = tree["plugin"], tree["settings"]
        surrogate = (registry or Registry.installed()).create("surrogate", plugin, settings)
        surrogate.restore(tree["state"])
        return cls(
            plugin,
            settings,
            surrogate,
            Domain(**{**tree["domain"], "surface": Surface(**tree["domain"]["surface"])}),
            TrainingRange(**tree["envelope"]),
            HeldOut(**tree["held_out"]),
            tree["about"]["snapshots"],
            tree["about"]["synthetic"],
            tree["about"]["training_seconds"],
            [FlowLikeness(**likeness) for likeness in tree.get("likenesses", ())],
        )
