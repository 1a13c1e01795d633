"""Prescribed modal motions. Amplitudes here are values of q, and time is counted in steps."""

import numpy as np

from ..base.arrays import Floats


def fade_in(steps: int, length: float) -> Floats:
    """A half cosine from 0 to 1 over `length` steps, so that a solver's grid starts smoothly."""
    ramp: Floats = np.sin(np.pi / 2 * np.minimum(np.arange(1, steps + 1) / length, 1)) ** 2
    return ramp


def harmonic(period: float, periods: float) -> Floats:
    """A unit sine that fades in over its first period."""
    steps = int(np.ceil(period * periods))
    return fade_in(steps, period) * np.sin(2 * np.pi * np.arange(1, steps + 1) / period)


def chirp(first_period: float, last_period: float, periods: float) -> Floats:
    """A unit sine whose frequency changes at a steady rate."""
    steps = int(np.ceil(2 * periods / (1 / first_period + 1 / last_period)))
    phase = 2 * np.pi * np.cumsum(np.linspace(1 / first_period, 1 / last_period, steps))
    return fade_in(steps, min(first_period, last_period)) * np.sin(phase)


def pulse(period: float, periods: float) -> Floats:
    """One unit 1-cos pulse that lasts a period, and then rest."""
    time = np.arange(1, np.ceil(period * max(periods, 1)) + 1) / period
    return np.where(time < 1, np.sin(np.pi * time) ** 2, 0)


def saprbs(
    steps: int, shortest_period: float, longest_period: float, random: np.random.Generator
) -> Floats:
    """A smoothed amplitude-modulated pseudo-random binary signal that reaches -1 and 1.

    A level held for half a period feeds that period. A jump smoothed over 0.45 of the shortest
    period is a little faster than the fastest sine of the band.
    """
    edge = max(round(0.45 * shortest_period), 2)
    shortest, longest = max(0.4 * shortest_period, 2), max(0.55 * longest_period, 3)
    holds = np.rint(np.exp(random.uniform(np.log(shortest), np.log(longest), steps))).astype(int)
    holds = holds[: np.searchsorted(np.cumsum(holds), steps) + 1]
    # Magnitudes are evenly spread, not drawn, and lean to the large ones, where flow is nonlinear.
    magnitudes = random.permutation(np.linspace(0, 1.3, len(holds))).clip(max=1)
    signs = np.cumprod(np.where(random.random(len(holds)) < 0.8, -1, 1))
    # Two full swings at the start guarantee the extremes and the fastest rate.
    magnitudes[:2], signs[:2], holds[:2] = 1, (signs[0], -signs[0]), np.maximum(holds[:2], edge)
    kernel = np.hanning(edge + 2)[1:-1]
    levels = np.repeat(signs * magnitudes, holds)
    signal: Floats = np.convolve(levels, kernel / kernel.sum())[:steps]
    return signal


def independent_saprbs(
    steps: int, modes: int, shortest_period: float, longest_period: float, seed: int
) -> Floats:
    """One signal for each mode: of several draws, the one least like those before it."""
    random = np.random.default_rng(seed)
    signals = np.zeros((steps, modes))
    for mode in range(modes):
        draws = np.array(
            [saprbs(steps, shortest_period, longest_period, random) for _ in range(20)]
        )
        signals[:, mode] = draws[abs(draws @ signals).max(axis=1).argmin()]
    return signals
