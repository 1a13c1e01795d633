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
FEWEST_STEPS, MOST_STEPS = 500, 8000
FADING = 9  # a record is weighted by exp(-FADING t / length), so it need not have decayed
PHASES = 6  # of a flow's own cycle, over which the response is averaged
NOTICEABLE = 0.01  # of the response to a pulse; a flow that moves less by itself is steady
# The sizes that a correction expects of other errors, against that of a factor on a whole force.
TERM, LAG, SCATTER = 0.5, 0.5, 0.02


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
        correction: By what share `corrected` has changed the forces.
    """

    transfer: Rational
    amplitudes: Floats
    band: float
    misfit: float = 0.0
    oscillation: float | None = None
    correction: float = 0.0
    mach: float | None = None
    chord: float | None = None
    speed: float | None = None

    @classmethod
    def of(
        cls,
        march: Callable[[], Advance],
        amplitudes: Floats,
        band: float,
        step: float,
        felt: Floats | None = None,
    ) -> Self:
        """Let a model settle at q = 0, and give each mode a pulse in either direction.

        `march` starts the model afresh, and returns the step from q to the forces. If the model
        feels only ``q @ felt``, in units of a small motion, that may save pulses.
        """
        inputs = np.eye(len(amplitudes))
        if felt is not None and felt.shape[1] < len(amplitudes):
            inputs = amplitudes[:, None] * felt
        sizes = np.linalg.pinv(inputs) * amplitudes
        width = 1 / (np.pi * band * step)
        length = int(np.clip(PERIODS / (band * step), FEWEST_STEPS, max(MOST_STEPS, 40 * width)))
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
            pairs = [run(size, delay) - run(-size, delay) for size in sizes]
            return np.stack(pairs, axis=2) @ inputs.T / 2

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
        """Change the forces least, so that each motion `shapes` exp(`roots` t) gets its own.

        The most likely error is one factor on a whole force, then a factor on one of its terms,
        and then a lag. A motion counts in proportion to the length of its shape.
        """
        nominal, count = self.transfer(roots), len(self.amplitudes)
        rate = 1 / (np.pi * self.band)
        sizes = abs(self.transfer(1j / rate))
        gaps = forces - np.einsum("nij,nj->ni", nominal, shapes)
        factors, damping = np.ones((count, count)), np.zeros((3, count, count))
        for row, size in enumerate(sizes):
            terms, lagging = nominal[:, row] * shapes, LAG * rate * size
            columns = [terms.sum(axis=1), TERM * terms, lagging * roots[:, None] * shapes]
            system = np.column_stack([*columns, gaps[:, row]])
            system = np.vstack([system.real, system.imag])
            ridge = (
                SCATTER * np.linalg.norm(system[:, :-1], 2) * np.eye(2 * count + 1, 2 * count + 2)
            )
            system = np.vstack([system, ridge])
            change = np.linalg.lstsq(system[:, :-1], system[:, -1])[0]
            factors[row] += change[0] + TERM * change[1 : count + 1]
            damping[1, row] = lagging * change[count + 1 :]
        transfer = replace(
            self.transfer,
            polynomial=factors * self.transfer.polynomial + damping,
            residues=factors * self.transfer.residues,
        )
        work = np.outer(self.amplitudes, self.amplitudes)
        shift = np.linalg.norm(work * (transfer(1j / rate) - self.transfer(1j / rate)))
        return replace(
            self, transfer=transfer, correction=float(shift / np.linalg.norm(work * sizes))
        )


def _oscillation(rest: Floats, noticeable: float, step: float) -> float | None:
    late = rest[len(rest) // 3 :]
    frequency, power = periodogram(late, 1 / step, "hann", 16 * len(late), "linear", axis=0)
    peak = float(frequency[power.sum(axis=1).argmax()])
    cycles = peak * step * len(late)
    return peak if late.std(axis=0).max() > noticeable and cycles > 2 else None
