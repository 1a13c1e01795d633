"""The generalised forces of small motions, found from a flow model's response to pulses."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import periodogram

from ...base.arrays import Floats
from ...base.errors import InputError
from ...plugin.flow import Advance
from .rational import Complexes, Rational

PERIODS = 40  # of the band's highest frequency, in the record of a pulse
MOST_STEPS = 8000
FADING = 9  # a record is weighted by exp(-FADING t / length), so it need not have decayed
PHASES = 6  # of a flow's own cycle, over which the response is averaged
NOTICEABLE = 0.01  # of the response to a pulse; a flow that moves less by itself is steady


@dataclass(frozen=True)
class LinearFlow:
    """force = dynamic pressure x `transfer`(s) x q, in the motion q exp(s t).

    The force on a mode is the work of the pressure on its shape, without the force at rest.

    Attributes:
        amplitudes: (M,) the size of the motions that it was found from.
        band: The highest frequency at which it holds, in cycles per unit of time.
        misfit: The relative RMS error of `transfer` against the model that it was found from.
        oscillation: The frequency of a flow that oscillates by itself. Then the forces are the
            mean over its cycle, and hold while the wing moves too little to lock the flow in.
    """

    transfer: Rational
    amplitudes: Floats
    band: float
    misfit: float = 0.0
    oscillation: float | None = None
    mach: float | None = None
    chord: float | None = None
    speed: float | None = None

    @classmethod
    def of(cls, march: Callable[[], Advance], amplitudes: Floats, band: float, step: float) -> Self:
        """Let a model settle at q = 0, and give each mode a pulse in either direction.

        `march` starts the model afresh, and returns the step from q to the forces.
        """
        width = 1 / (np.pi * band * step)
        length = int(np.clip(PERIODS / (band * step), 200, max(MOST_STEPS, 40 * width)))
        pulse, settling = np.exp(-0.5 * (np.arange(length) / width - 5) ** 2), length // 2

        def run(size: Floats, delay: int) -> Floats:
            advance, motion = march(), np.outer(np.pad(pulse, (settling + delay, 0)), size)
            with np.errstate(all="ignore"):
                work: Floats = np.array([advance(q) for q in motion])[-length:] * amplitudes
            if not np.isfinite(work).all():
                raise InputError("The model diverges near rest. Train it on more or longer runs.")
            return work

        def response(delay: int) -> Floats:
            """As (steps, force, mode). Drift, offset and even terms cancel in the difference."""
            pairs = [run(size, delay) - run(-size, delay) for size in np.diag(amplitudes)]
            return np.stack(pairs, axis=2) / 2

        work = response(0)
        oscillation = _oscillation(run(0 * amplitudes, 0), NOTICEABLE * abs(work).max(), step)
        if oscillation:
            delays = np.rint(np.arange(1, PHASES) / PHASES / oscillation / step).astype(int)
            work = (work + sum(response(delay) for delay in delays)) / PHASES
        s = FADING / (length * step) + 2j * np.pi * band * np.linspace(0, 1, 160) ** 1.5
        laplace = np.exp(-np.outer(s, step * np.arange(length)))
        fit, misfit = Rational.fit(s, np.tensordot(laplace / (laplace @ pulse)[:, None], work, 1))
        scale = np.outer(amplitudes, amplitudes)
        transfer = replace(fit, polynomial=fit.polynomial / scale, residues=fit.residues / scale)
        return cls(transfer, amplitudes, band, misfit, oscillation)

    @property
    def semichord_time(self) -> float:
        """The time in which the flow travels half a chord."""
        if not (self.chord and self.speed):
            raise InputError("Reduced frequencies need `chord` and `speed`. Give both for the run.")
        return self.chord / (2 * self.speed)

    @property
    def highest_k(self) -> float:
        return 2 * np.pi * self.band * self.semichord_time

    def forces(self, k: ArrayLike) -> Complexes:
        """Return Q (..., force, mode) in the motion exp(+i omega t), at k = omega c / (2 U)."""
        given = np.asarray(k, float)
        if not ((given >= 0) & (given <= self.highest_k * (1 + 1e-9))).all():
            raise InputError(
                f"The forces are known from k = 0 to {self.highest_k:.3g}, with k on the "
                "semichord. Ask within that range, or train on faster motions."
            )
        return self.transfer(1j * given / self.semichord_time)

    def corrected(self, roots: Complexes, shapes: Complexes, forces: Complexes) -> Self:
        """Change stiffness and damping least, so that each motion gets its known force."""
        nominal, polynomial = self.transfer(roots), self.transfer.polynomial.copy()
        gaps = forces - np.einsum("nij,nj->ni", nominal, shapes)
        # An entry may change in proportion to its size, and each motion counts alike.
        sizes, rate = abs(nominal).mean(axis=0), 1 / max(abs(roots).mean(), 0.01 * self.band)
        for row, size in enumerate(sizes):
            terms = np.hstack([shapes * size, rate * roots[:, None] * shapes * size])
            lengths = np.linalg.norm(terms, axis=1, keepdims=True) + 1e-300
            system = np.hstack([terms, gaps[:, row, None]]) / lengths
            system = np.vstack([system.real, system.imag])
            # Runs on either side of one onset are nearly one motion; their difference is noise.
            change = np.linalg.lstsq(system[:, :-1], system[:, -1], rcond=0.1)[0]
            polynomial[:2, row] += change.reshape(2, -1) * size * [[1], [rate]]
        return replace(self, transfer=replace(self.transfer, polynomial=polynomial))


def _oscillation(rest: Floats, noticeable: float, step: float) -> float | None:
    late = rest[len(rest) // 3 :]
    frequency, power = periodogram(late, 1 / step, "hann", 16 * len(late), "linear", axis=0)
    peak = float(frequency[power.sum(axis=1).argmax()])
    cycles = peak * step * len(late)
    return peak if late.std(axis=0).max() > noticeable and cycles > 2 else None
