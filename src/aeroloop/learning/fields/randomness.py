"""Decides whether a flow has a part that no free run keeps, and measures that part.

What a free run misses is random only if the wing's motion does not cause it, and understates
loads only if the model does not oscillate as strongly by itself.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.signal import hilbert
from scipy.spatial.distance import cdist

from ...base.arrays import Floats, Ints
from ...data.run import Excerpt, Run, Snapshots, blocks
from ...plugin.surrogate import FieldSurrogate
from .cycle import MeanCycle
from .noise import Noise
from .resting import Resting
from .scoring import free_run, given_to
from .sketch import Patterns, at_probes, lagged, peak_period, period_of, power, probes_among

MOST_PATTERNS, MOST_STEPS, MOST_CENTRES = 48, 40_000, 600
MATTERS = 0.19  # the share of the variance without which an RMS value is 10 % short
FAINT = 0.05**2  # of the variance: below this, a fit's own error looks like noise
# The amplitude of a random oscillation varies by 0.52 of its mean, and a limit cycle's by little.
SURE_CYCLE, LIKELY_CYCLE = 0.3, 0.4
FOLLOWED = 10  # periods
FOLDS = 5


@dataclass(frozen=True)
class OwnPart:
    """The fluctuation of a run that is no linear response to its motion, as pattern amplitudes.

    Attributes:
        whole: All the fluctuation.
        stirred: Whether the flow would fluctuate like this with the wing at rest.
    """

    whole: Floats
    own: Floats
    stirred: bool

    @classmethod
    def of(cls, run: Run, probes: Ints) -> Self:
        cp = at_probes(run.cp, probes)
        cp = cp - cp.mean(axis=0)
        whole = cp @ Patterns.of([cp], MOST_PATTERNS).shapes
        moving = run.q[:, np.ptp(run.q, axis=0) > 0]
        if not moving.size:
            return cls(whole, whole, _resolved(whole))
        motion = _motion_history((moving - moving.mean(axis=0)) / moving.std(axis=0))
        own = whole - motion @ np.linalg.lstsq(motion, whole, rcond=1e-5)[0]
        rest = int(np.argmax((run.q != run.q[0]).any(axis=1)))
        at_rest = power(whole[:rest] - whole[:rest].mean(axis=0)) if rest >= 8 else None
        if at_rest is not None and at_rest < 0.02 * _usual_power(own, rest):
            return cls(whole, own, False)
        seen = at_rest is not None and at_rest > 0.3 * _usual_power(own, rest)
        stirred = seen or (power(own) > FAINT * power(whole) and not _follows_motion(whole, motion))
        return cls(whole, own, stirred and _resolved(own))

    @property
    def unsteadiness(self) -> float:
        """How much the amplitude of the leading oscillation varies, as a share of its mean."""
        return float(abs(self.leading).std() / abs(self.leading).mean())

    @property
    def leading(self) -> Any:
        """The analytic signal of the strongest pattern."""
        return hilbert(self.own @ Patterns.of([self.own], 1).shapes[:, 0])


def may_be_random(run: Run) -> bool:
    part = OwnPart.of(run.excerpt(0, MOST_STEPS), probes_among(np.arange(run.cp.shape[1])))
    return part.stirred and part.unsteadiness >= SURE_CYCLE


def noise_of(
    final: FieldSurrogate,
    trial: FieldSurrogate,
    runs: Sequence[Run],
    held_out: Sequence[Run],
    place: int,
) -> Noise | MeanCycle | None:
    """The noise that completes a model at one flight condition, if any is missing.

    Args:
        trial: The model before it saw the `held_out` ends of the `runs`.
    """
    given, probes = given_to(final), probes_among(np.arange(runs[0].cp.shape[1]))
    runs = sorted((run.excerpt(0, MOST_STEPS) for run in runs), key=lambda run: -len(run.q))
    part = OwnPart.of(runs[0], probes)
    if not part.stirred:
        return None
    period = min(round(period_of(part.own)), len(runs[0].q) // 10)
    runs = [run for run in runs if len(run.q) > given + 4 * period]
    if not runs:
        return None
    resting = Resting.of(final, runs[0], period, probes)
    kept, swing = resting.power, part.unsteadiness
    own, early = power(part.own), _early_miss(trial, held_out or runs, period, probes)
    cycles = swing < SURE_CYCLE or (swing < LIKELY_CYCLE and early < MATTERS * own)
    if cycles and kept < FAINT * own:
        pace = resting.period if resting.fading > 3 * period else peak_period(part.own)
        cycle = MeanCycle.of(
            runs[0].cp, np.angle(part.leading), pace, resting.fading, FOLLOWED * period
        )
        # The motion blurs the phase, and so the mean cycle is weaker than any real one.
        gain = max(2 * own / float(np.sum(cycle.patterns[:, probes] ** 2)), 1) ** 0.5
        return replace(cycle, patterns=cycle.patterns * np.float32(gain))
    if kept < FAINT * own and 2 * FOLLOWED * period < resting.fading < np.inf:
        # No fit to a random flow remembers its phase for so long, so the model's cycle is real.
        q = np.pad(runs[0].q[:given], ((0, 3 * period), (0, 0)), "edge")
        phase = 2 * np.pi * np.arange(3 * period) / resting.period
        return MeanCycle.of(
            free_run(final, runs[0], q), phase, resting.period, resting.fading, FOLLOWED * period
        )
    # Over its first period a free run still follows its warm start.
    solved = [run.excerpt(given + period).cp for run in runs]
    free = [_later(free_run(final, run), period) for run in runs]
    true, found = ([at_probes(cp, probes) for cp in side] for side in (solved, free))
    if not max(kept, *(abs(cp).max() for cp in found)) < 1e3:
        return None
    misses = [_centred(a - b) for a, b in zip(true, found, strict=True)]
    missed = power(np.vstack(misses))
    # An oscillation that the model keeps up out of phase counts twice in what it misses.
    shortfall = power(np.vstack([*map(_centred, true)])) - power(np.vstack([*map(_centred, found)]))
    lacking = min(max(shortfall, missed - 2 * kept), missed)
    # On its own training run a model follows some of the noise, which it cannot do elsewhere.
    lacking = max(lacking, min(early, own - kept))
    if swing >= LIKELY_CYCLE and early > MATTERS * own:
        # The flow is random, even if the model makes up its variance with a stronger tone.
        lacking = max(lacking, MATTERS * own)
    elif lacking < MATTERS * max(lacking + kept, own):
        return None
    if held_out and trial is not final:
        # A quarter more data moves a fit by a quarter of the variance that it owes to chance.
        moved = at_probes(_later(free_run(trial, runs[0]), period), probes) - found[0]
        lacking += min(4 * power(_centred(moved)), MATTERS * lacking)
    rank = min(MOST_PATTERNS, sum(map(len, misses)) // 30 + 1)
    shapes = Patterns.of(misses, rank).shapes
    records = [miss @ shapes for miss in misses]
    patterns = _patterns(records, solved, free) * np.sqrt(lacking / missed)
    noise = replace(Noise.like(records, patterns), place=place)
    axes = Patterns.of([_centred(true[0])], MOST_PATTERNS).shapes
    if (
        swing < SURE_CYCLE
        or early < (1 - MATTERS if swing < LIKELY_CYCLE else MATTERS) * max(missed, own)
        or _follows(_centred(true[0]) @ axes, lambda _: _centred(found[0]) @ axes)
    ):
        # The phase can be followed for a while, and noise would only spoil that.
        return replace(noise, delay=FOLLOWED * period)
    return noise


def _motion_history(q: Floats) -> Floats:
    """The leading mixtures of the motion's past, few enough not to fit noise; and a constant."""
    reach = max(2 * period_of(q), 4)
    past = lagged(q, np.unique(np.r_[0, np.geomspace(1, reach, 12).astype(int)]))
    mixtures = Patterns.of([past], len(q) // 12, 1 - 1e-7)
    return np.column_stack([past @ mixtures.shapes / np.sqrt(mixtures.variances), np.ones(len(q))])


def _follows_motion(whole: Floats, motion: Floats) -> bool:
    """Whether the rest is a function of the linear response, as the shape of a forced shock is."""
    return _follows(
        whole, lambda known: motion @ np.linalg.lstsq(motion[known], whole[known], rcond=1e-5)[0]
    )


def _follows(true: Floats, predicted: Callable[[Ints], Floats]) -> bool:
    """Whether a prediction's error is a function of that prediction, by cross-validation.

    `predicted` gives all rows, from the rows that it may learn from.
    """
    before = after = 0.0
    for fold in np.array_split(np.arange(len(true)), FOLDS):
        known = np.delete(np.arange(len(true)), fold)
        found = predicted(known)
        miss, state = true - found, found @ Patterns.of([found], 6).shapes
        known = known[:: 1 + len(known) // MOST_CENTRES]
        likeness = np.exp(-cdist(state, state[known], "sqeuclidean") / max(power(state), 1e-30))
        weights = np.linalg.solve(likeness[known] + 0.1 * np.eye(len(known)), miss[known])
        before += power(miss[fold])
        after += power(miss[fold] - likeness[fold] @ weights)
    return after < (1 - MATTERS) * before


def _resolved(signals: Floats) -> bool:
    """Rounding and sensor noise change anew at every step, and a flow does not."""
    return power(np.diff(signals, axis=0)) < 1.4 * power(signals)


def _usual_power(signals: Floats, length: int) -> float:
    stretches = np.array_split(signals, max(len(signals) // length, 1))
    return float(np.median([power(_centred(stretch)) for stretch in stretches]))


def _early_miss(model: FieldSurrogate, runs: Sequence[Run], period: int, probes: Ints) -> float:
    """The power of the error in the second and third period of free runs."""
    given, gaps = given_to(model), []
    for run in runs:
        length = min(given + 3 * period, len(run.q))
        for first in np.unique(np.linspace(0, len(run.q) - length, 8).astype(int)):
            part, early = run.excerpt(first, first + length), (length - given) // 3
            found = at_probes(_later(free_run(model, part), early), probes)
            gaps.append(found - at_probes(part.excerpt(given + early).cp, probes))
    return power(np.vstack(gaps))


def _patterns(
    records: Sequence[Floats], solved: Sequence[Snapshots], free: Sequence[Snapshots]
) -> Floats:
    """What goes with each column of the records at every point of the surface."""
    products = sum(
        record[rows].T @ (block - found[rows])
        for record, true, found in zip(records, solved, free, strict=True)
        for rows, block in blocks(true)
    )
    patterns: Floats = products / np.sum(np.vstack(records) ** 2, axis=0)[:, None]
    return patterns


def _later(cp: Snapshots, first: int) -> Snapshots:
    return Excerpt(cp, range(first, cp.shape[0]))


def _centred(signals: Floats) -> Floats:
    centred: Floats = signals - signals.mean(axis=0)
    return centred
