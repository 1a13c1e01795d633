"""Turns the tables of a study into motions. All bad input shows here, before any solver call."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy.interpolate import PchipInterpolator

from ...aeroelastic import motion
from ...base.arrays import Floats
from ...base.errors import InputError
from ...io.loading import read_table
from ...io.motion_table import MotionTable
from ...plugin.registry import Registry
from .config import MOST_STEPS, BuffetStudy, Excitation, Motion, Sweep
from .wing import Wing

MOST_CASES = 2000
MOST_SWEPT_STEPS = 3_000_000
MOST_SOLVED_VALUES = 2_000_000_000  # of one run, which is in memory until it ends


@dataclass(frozen=True)
class Case:
    """One harmonic case. `mode` counts from 0, and `amplitude` is over the chord."""

    mode: int
    frequency: float
    amplitude: float

    @property
    def name(self) -> str:
        return f"mode {self.mode + 1}, k = {self.frequency:.3g}, {100 * self.amplitude:.3g} %"


@dataclass(frozen=True)
class Plan:
    """Every motion of a study, as (steps, modes) that start from rest."""

    excitation: Floats | None
    motions: dict[str, Floats]
    sweep: dict[Case, Floats]

    @classmethod
    def of(
        cls, study: BuffetStudy, wing: Wing, seed: int, registry: Registry, band: Sequence[float]
    ) -> Self:
        """`band` has the reduced frequencies that a structure needs, beside the sweep's."""
        excited = study.solver and not study.model and (study.excitation or not study.data.train)
        plan = cls(
            _excitation(study, wing, seed, band) if excited else None,
            {name: _motion(name, given, wing, registry) for name, given in study.motions.items()},
            _sweep(study.sweep, wing) if study.sweep else {},
        )
        solved = [plan.excitation, *plan.motions.values(), *plan.sweep.values()]
        steps = max(len(q) if q is not None else 0 for q in solved)
        points = len(wing.surface.points)
        if study.solver and steps * points > MOST_SOLVED_VALUES:
            raise InputError(
                f"A run of {steps:,} steps on {points:,} points is over the limit of "
                f"{MOST_SOLVED_VALUES:,} values. Shorten it, or solve it yourself and list its "
                "output under [data]."
            )
        return plan


def after(lead_in: Floats, q: Floats) -> Floats:
    """Join a motion to a lead-in, easing out whatever displacement the lead-in ended on."""
    easing = 1 - motion.fade_in(len(q), len(lead_in) / 2)
    return np.vstack([lead_in, q + easing[:, None] * lead_in[-1]])


def _excitation(study: BuffetStudy, wing: Wing, seed: int, band: Sequence[float]) -> Floats:
    settings, sweep = study.excitation or Excitation(), study.sweep or Sweep()
    band = settings.frequencies or [*band, *(sweep.frequencies if study.sweep or not band else ())]
    signals = motion.independent_saprbs(
        settings.steps, wing.domain.mode_count, wing.period(max(band)), wing.period(min(band)), seed
    )
    return settings.margin * (settings.amplitude or max(sweep.amplitudes)) * wing.unit * signals


def _sweep(sweep: Sweep, wing: Wing) -> dict[Case, Floats]:
    count = wing.domain.mode_count
    modes = sweep.modes or range(1, count + 1)
    if max(modes) > count:
        raise InputError(f"sweep.modes: there is no mode {max(modes)}. Choose from 1 to {count}.")
    cases = list(product(modes, sweep.amplitudes, sweep.frequencies))
    if len(cases) > MOST_CASES:
        raise InputError(
            f"sweep: {len(cases):,} cases are over the limit of {MOST_CASES:,}. Split it."
        )
    steps = sum(wing.period(k, sweep.periods) * sweep.periods for _, _, k in cases)
    if steps > MOST_SWEPT_STEPS:
        raise InputError(
            f"sweep: {steps:,.0f} steps in all; the limit is {MOST_SWEPT_STEPS:,}. Split it."
        )
    return {
        Case(mode - 1, frequency, amplitude): np.outer(
            motion.harmonic(wing.period(frequency, sweep.periods), sweep.periods),
            amplitude * wing.unit * (np.arange(count) == mode - 1),
        )
        for mode, amplitude, frequency in cases
    }


def _motion(name: str, given: Motion, wing: Wing, registry: Registry) -> Floats:
    q = _tabulated(given, wing, registry) if given.kind == "table" else _wave(given, wing)
    if q.shape[1] != wing.domain.mode_count:
        raise InputError(
            f"motions.{name} has {q.shape[1]} amplitudes and the wing has "
            f"{wing.domain.mode_count} modes. Give one for each."
        )
    return q if given.kind == "table" else q * wing.unit


def _wave(given: Motion, wing: Wing) -> Floats:
    assert given.frequency
    period = wing.period(given.frequency, given.periods)
    if given.kind == "chirp":
        assert given.end_frequency
        shape = motion.chirp(period, wing.period(given.end_frequency), given.periods)
    else:
        shape = (motion.pulse if given.kind == "pulse" else motion.harmonic)(period, given.periods)
    return np.outer(shape, given.amplitudes)


def _tabulated(given: Motion, wing: Wing, registry: Registry) -> Floats:
    assert given.file
    table = MotionTable.of(given.file, read_table(given.file, registry=registry))
    if table.time is None or len(table.time) < 2:
        raise InputError(f"{given.file} has no time column. Add one named `time`, with two rows.")
    steps = int(np.ptp(table.time) / wing.domain.step + 1e-6)
    if not 2 <= steps <= MOST_STEPS:
        raise InputError(
            f"{given.file} lasts {steps:,} time steps. Give 2 to {MOST_STEPS:,}; check its unit."
        )
    if (abs(table.q[0]) > 0.05 * abs(table.q).max(axis=0)).any():
        raise InputError(f"{given.file} does not start at q = 0, where the wing rests. Ramp it in.")
    times = table.time[0] + wing.domain.step * np.arange(1, steps + 1)
    q: Floats = PchipInterpolator(table.time, table.q)(times)
    return q
