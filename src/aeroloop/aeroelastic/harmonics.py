"""What a harmonic motion does to the flow: loads, generalised forces and lock-in."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.signal import periodogram
from scipy.signal.windows import hann

from ..base.arrays import Floats
from ..data.run import Excerpt, Snapshots, blocks
from .loads import FORCES, MOMENT, Loads

HARMONICS = 8
PROBES = 2000
LOCKED = 0.9  # the share of the fluctuation that must follow the motion


@dataclass(frozen=True)
class Harmonics:
    """The settled part of a harmonic case. Loads are coefficients, in the order of `Loads`.

    Attributes:
        forces: For each mode, the first harmonic of its generalised force, for a unit largest
            displacement over chord of the moving mode. Its angle is the lead over the motion.
        locked: The share of the pressure fluctuation that repeats with the motion.
        spectrum: Cycles per step, and the RMS amplitude of cp at each.
    """

    mean: Floats
    rms: Floats
    peak: Floats
    forces: NDArray[np.complex128]
    locked: float
    spectrum: tuple[Floats, Floats]

    @classmethod
    def of(cls, cp: Snapshots, displacement: Floats, period: float, loads: Loads) -> Self:
        """Analyse the whole periods in the later half. `displacement` is the mode's, over chord."""
        length = round(period * max((len(displacement) / period + 0.01) // 2, 1))
        settled = Excerpt(cp, range(cp.shape[0])[-length:])
        stride = 1 + cp.shape[1] // PROBES
        both = np.vstack(
            [np.hstack([b @ loads.weights, b[:, ::stride]]) for _, b in blocks(settled)]
        )
        history, probes = np.split(both.astype(float), [loads.weights.shape[1]], axis=1)
        # A taper keeps buffet, which has its own frequency, out of the first harmonic.
        waves = _waves(length, period, min(HARMONICS, int((period - 1) / 2)))
        taper = np.sqrt(hann(length + 2)[1:-1, None])
        signals = np.column_stack([displacement[-length:], history[:, FORCES]])
        fitted = np.linalg.lstsq(waves * taper, signals * taper)[0]
        first = fitted[1] - 1j * fitted[2]
        frequency, power = periodogram(probes, window="hann", scaling="spectrum", axis=0)
        return cls(
            mean=history.mean(axis=0),
            rms=history.std(axis=0),
            peak=history[abs(history).argmax(axis=0), np.arange(history.shape[1])],
            forces=first[1:] / first[0],
            locked=_locked_share(probes, waves),
            spectrum=(frequency, np.sqrt(power.mean(axis=1))),
        )

    @property
    def severity(self) -> float:
        """What makes a case the worst one: its peak root bending moment."""
        return float(abs(self.peak[MOMENT]))


def steady_period(q: Floats) -> float | None:
    """The period in steps, if the later half of a signal is a plain sine of a period or more."""
    tail = q[len(q) // 2 :] - q[len(q) // 2 :].mean()
    if not tail.any():
        return None

    def misfit(frequency: float) -> float:
        waves = _waves(len(tail), 1 / frequency, 1)
        return float(np.mean((tail - waves @ np.linalg.lstsq(waves, tail)[0]) ** 2) / tail.var())

    frequency, power = periodogram(tail, nfft=16 * len(tail))
    near = frequency[power.argmax()]
    best = minimize_scalar(
        misfit, bounds=near + np.array([-0.4, 0.4]) / len(tail), options={"xatol": 1e-9}
    )
    return float(1 / best.x) if best.fun < 1e-4 and best.x * len(tail) >= 1 else None


def _locked_share(signals: Floats, waves: Floats) -> float:
    """Higher harmonics count only if the first is the strongest.

    Otherwise they are buffet that happens to lie near a multiple of the motion's frequency.
    """
    amplitudes = np.linalg.pinv(waves) @ signals
    energy = (amplitudes[1:] ** 2).sum(axis=1).reshape(-1, 2).sum(axis=1)
    kept = slice(None if energy.argmax() == 0 else 3)
    stray = signals - waves[:, kept] @ amplitudes[kept]
    return float(1 - stray.var(axis=0).sum() / max(signals.var(axis=0).sum(), 1e-30))


def _waves(steps: int, period: float, harmonics: int) -> Floats:
    """Columns 1, cos, sin, cos 2, sin 2, and so on."""
    phase = np.outer(2 * np.pi * np.arange(steps) / period, np.arange(1, harmonics + 1))
    pairs = np.stack([np.cos(phase), np.sin(phase)], axis=2).reshape(steps, -1)
    return np.column_stack([np.ones(steps), pairs])
