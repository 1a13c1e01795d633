"""Long runs of models of random and chaotic flows: their RMS load and their spectrum.

python -m benchmarks.random_buffet [PLUGIN [FLOW...]]

Each flow moves a shock on a wing, whose two modes stir it too. A model learns 2,400 steps of forced
motion, and is compared at rest with 20,000 other steps.
"""

import sys

import numpy as np
from scipy.integrate import solve_ivp
from scipy.signal import lfilter

import aeroloop
from aeroloop.aeroelastic import motion
from aeroloop.learning.fields.scoring import GIVEN, spectrum_error
from aeroloop_adapters.buffet_model.swept_wing import swept_wing

WING = swept_wing(41, 2, False, 1.0)
XI = np.tile((1 + np.cos(np.linspace(0, 2 * np.pi, 81))) / 2, 2)
UPPER = WING.points[:, 2] > 1e-9
SETTLING = 1000


def noise(steps, seed, pace, damping):
    radius, white = np.exp(-damping * pace), np.random.default_rng(seed).normal(size=steps + 50_000)
    signal = lfilter([1], [1, -2 * radius * np.cos(pace), radius**2], white)
    return signal[-steps:] / signal.std()


def orbit(rates, steps, seed, step):
    times = step * np.arange(SETTLING + steps)
    return solve_ivp(rates, times[[0, -1]], [1.0 + seed, 2, 3], t_eval=times, rtol=1e-5).y[
        0, SETTLING:
    ]


def lorenz(_, s):
    return 10 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1], s[0] * s[1] - 8 / 3 * s[2]


def rossler(_, s):
    return -s[1] - s[2], s[0] + 0.25 * s[1], 0.2 + s[2] * (s[0] - 6.5)


FLOWS = {
    "narrow": lambda n, seed: 0.04 * noise(n, seed, 0.2, 0.04),
    "broad": lambda n, seed: 0.03 * noise(n, seed, 0.3, 0.4),
    "tone": lambda n, seed: (
        0.04 * np.sin(0.19 * np.arange(n) + seed) + 0.02 * noise(n, seed, 0.4, 0.3)
    ),
    "lorenz": lambda n, seed: 0.004 * orbit(lorenz, n, seed, 0.03),
    "rossler": lambda n, seed: 0.008 * orbit(rossler, n, seed, 0.2),
}


def run(flow, q, seed):
    place = 0.45 + FLOWS[flow](len(q), seed) + 0.01 * q[:, 1]
    cp = -0.3 - UPPER * (0.4 - 0.4 * np.tanh((XI - place[:, None]) / 0.04) + 0.02 * q[:, :1])
    return aeroloop.Run(WING, np.arange(len(q), dtype=float), q, cp.astype(np.float32))


def main(plugin="hybrid_rom", *flows):
    forcing = np.pad(motion.independent_saprbs(2400 - GIVEN, 2, 20, 90, 0), ((GIVEN, 0), (0, 0)))
    print(
        "| Flow | Model | RMS load over the true | Without noise | Variance in the wrong octave |"
    )
    print("|---|---|---|---|---|")
    for flow in flows or FLOWS:
        rom = aeroloop.fit_rom([run(flow, forcing, 0)], plugin)
        test = run(flow, np.zeros((20_000, 2)), 1)
        found, plain = (
            rom.predict(test, seed).values["cp"][GIVEN:][:, UPPER] for seed in (0, None)
        )
        true = test.cp[GIVEN:][:, UPPER]
        sizes = [f"{cp.sum(axis=1).std() / true.sum(axis=1).std():.2f}" for cp in (found, plain)]
        print(
            f"| {flow} | {rom.plugin} | {' | '.join(sizes)} | {spectrum_error(found, true):.0%} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
