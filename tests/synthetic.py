"""Small runs from the analytic flow model."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import aeroloop
from aeroloop.aeroelastic import motion

SMALL = {"chordwise": 13, "spanwise": 5, "steps_per_period": 16}


def solved(q, name="run", **settings):
    flow = aeroloop.Registry.installed().create("solver", "buffet_model", SMALL | settings)
    case = flow.describe()
    with flow.march(Path(), case) as advance:
        cp = np.array([advance(row) for row in q], np.float32)
    time = case.step * np.arange(len(q))
    return aeroloop.Run(case.surface, time, q, cp, case.mach, case.chord, case.speed, name)


@cache
def training_run(steps=400):
    return solved(0.002 * motion.independent_saprbs(steps, 2, 10, 50, seed=1), "train")


@cache
def harmonic_run(amplitude=0.001, period=27):
    wave = np.concatenate([np.zeros(32), motion.harmonic(period, 108 / period)])
    return solved(np.outer(wave, [amplitude, 0]), "harmonic")


def shuffled(run, seed=0):
    """The same run with its points in another order, and that order."""
    order = np.random.default_rng(seed).permutation(len(run.surface.points))
    old = run.surface
    surface = aeroloop.Surface(old.points[order], np.argsort(order)[old.cells], old.modes[:, order])
    return replace(run, surface=surface, cp=run.cp[:][:, order]), order
