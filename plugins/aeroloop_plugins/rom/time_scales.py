"""How many snapshots a model may take as one step."""

from collections.abc import Sequence

import numpy as np

from aeroloop.base.arrays import Floats

# Every request brings this many snapshots, so no model asks for more.
LONGEST_START = 32
STEPS_PER_PERIOD = 24


def stride_of(histories: Sequence[tuple[Floats, Floats]]) -> int:
    """The longest stride that still resolves the pressure and each mode of the motion.

    `histories` holds each run's POD coordinates and modal amplitudes.
    """
    pressures, motions = zip(*histories, strict=True)
    modes = ([q[:, [mode]] for q in motions] for mode in range(motions[0].shape[1]))
    period = min(mean_period(signal) for signal in (pressures, *modes))
    # However slow the flow, the shortest run must still hold a warm start and some steps.
    most = min(len(z) for z in pressures) // LONGEST_START
    return max(int(min(period / STEPS_PER_PERIOD, most)), 1)


def mean_period(runs: Sequence[Floats]) -> float:
    """Rice's mean period in snapshots, 2 pi RMS(signal) / RMS(its rate), without white noise."""

    def mean_square(parts: Sequence[Floats]) -> float:
        return float(np.mean(np.square(np.vstack(parts), dtype=float)))

    variance = mean_square([run - run.mean(axis=0) for run in runs])
    lag = 1
    while True:
        # Noise adds the same to the change over any lag, so it drops out of the difference.
        near, far = (mean_square([run[n:] - run[:-n] for run in runs]) for n in (lag, 2 * lag))
        if far - near > 0.02 * variance:
            return float(2 * np.pi * lag * np.sqrt(3 * variance / (far - near)))
        lag *= 2
        if 4 * lag > min(len(run) for run in runs):
            return np.inf
