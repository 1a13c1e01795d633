"""A trained model of surface pressure, with all that is needed to use it safely."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..answer import Answer
from ..arrays import Bools, Floats
from ..data.run import Excerpt, Joined, Run, Snapshots
from ..data.surface import Surface
from ..errors import InputError
from ..kinds.flow import Advance
from ..kinds.surrogate import Curve, FieldSurrogate, Steppable, Traceable
from ..registry import Registry
from ..storage import read_tree, write_tree
from .alignment import Domain
from .scoring import GIVEN, Moments, rms
from .trust import Envelope, HeldOut

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rom:
    """A fitted field surrogate. It predicts without its training data; `fit_rom` makes one."""

    plugin: str
    settings: Mapping[str, Any]
    surrogate: FieldSurrogate
    domain: Domain
    envelope: Envelope
    held_out: HeldOut
    snapshots: int
    synthetic: bool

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
        """Continue a run's pressure under its motion. The answer's `cp` has the rows that follow.

        The rows of `cp` that the run has are the warm start. If it has them all, the first 32 are.
        """
        given = self.given_rows(run)
        aligned, order = self.domain.adopt(run)
        start = given - self.surrogate.warm_start
        answer = self.answer_all(aligned.cp[start:given], aligned.q[None, start:])[0]
        cp = Excerpt(answer.values["cp"], range(len(run.q) - given), np.argsort(order))
        if not answer.ok:
            raise InputError(f"{run.name}: {answer.reason}")
        return replace(answer, values={"cp": cp})

    def continued(self, run: Run) -> Run:
        """Return the whole run, its predicted rows marked as such. Doubts go to the log."""
        answer, given = self.predict(run), self.given_rows(run)
        log.info("Expected free-run error: %.2f", answer.errors["relative"])
        for doubt in answer.doubts:
            log.warning("%s: %s.", run.name, doubt)
        earlier = given if run.predicted_from is None else run.predicted_from
        return replace(
            run,
            cp=Joined(Excerpt(run.cp, range(given)), answer.values["cp"]),
            predicted_from=min(given, earlier),
            synthetic=run.synthetic or self.synthetic,
        )

    def answer_all(self, cp: Floats, motions: Floats) -> list[Answer]:
        """Run all `motions` (cases, steps, modes) from one warm start, on the model's own points."""
        fields = self.surrogate.predict(cp, motions)
        return [self._judged(field, q) for field, q in zip(fields, motions, strict=True)]

    def march(self, cp: Floats, q: Floats) -> Advance:
        """Step on from the end of `cp` and `q`, on the model's own points, as a solver would."""
        length = self.surrogate.warm_start
        cp, q = cp[-length:], q[-length:]
        if isinstance(self.surrogate, Steppable):
            return self.surrogate.march(cp, q)

        def advance(amplitudes: Floats) -> Floats:
            nonlocal cp, q
            q = np.vstack([q[-length:], amplitudes])
            cp = np.vstack([cp[1:], self.surrogate.predict(cp, q[None])[0][:]])
            latest: Floats = cp[-1]
            return latest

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

    def _judged(self, cp: Snapshots, q: Floats) -> Answer:
        steps = cp.shape[0]
        sample = np.vstack([cp[steps - 1 :], cp[:: 1 + steps // 40]])
        if not (abs(sample) < 1e3).all():
            reason = "the model diverges under this motion. Train it on motions like this one."
            return Answer({"cp": cp}, "surrogate", status="failed", reason=reason)
        relative = self.held_out.estimate(steps, self.envelope.novelty(q))
        errors = {"relative": relative, "cp": relative * rms(Moments.of(sample).rms[self.upper])}
        return Answer({"cp": cp}, "surrogate", errors, self.envelope.doubts(q))

    def save(self, path: str | Path) -> None:
        about = {
            "points": len(self.upper),
            "modes": self.domain.mode_count,
            "time_step": self.domain.step,
            "warm_start": self.surrogate.warm_start,
            "snapshots": self.snapshots,
            "held_out_error": self.held_out.error,
            "synthetic": self.synthetic,
        }
        tree = {
            "job": "buffet",
            "plugin": self.plugin,
            "settings": self.settings,
            "about": about,
            "domain": asdict(self.domain),
            "envelope": asdict(self.envelope),
            "held_out": asdict(self.held_out),
            "state": self.surrogate.state(),
        }
        write_tree(Path(path), "model", tree)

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
            Envelope(**tree["envelope"]),
            HeldOut(**tree["held_out"]),
            tree["about"]["snapshots"],
            tree["about"]["synthetic"],
        )
