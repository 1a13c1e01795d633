"""Plots against time, frequency and training step."""

from collections.abc import Mapping

import numpy as np
from scipy.signal import periodogram

from ....data.run import Run, blocks
from ....learning.fields.scoring import Moments
from ....plugin.surrogate import Curve
from ....report.blocks import BASELINE, PREDICTED, SOLVED, Picture, drawing
from ..trials import Trial
from ..wing import Wing

MOST_ROWS = 6


def frequency_axis(wing: Wing) -> tuple[float, str]:
    """The factor that turns cycles per step into the frequency that is shown, and its name."""
    if wing.reduced_step:
        return 2 * np.pi / wing.reduced_step, "reduced frequency k"
    return 1 / wing.domain.step, "frequency"


def loads(trial: Trial, wing: Wing, solver: str) -> Picture:
    probe = int(np.argmax(trial.solved.moments.rms * wing.upper))
    names = ["cp where it varies most", *(wing.loads.names if wing.frame else [])][:MOST_ROWS]
    time, (factor, label) = trial.run.time[trial.given :], frequency_axis(wing)
    with drawing(10, max(1.55 * len(names), 2.4)) as figure:
        panels = figure.subplots(len(names), 2, sharex="col", width_ratios=[2.6, 1], squeeze=False)
        for side, name, style, colour in (
            (trial.solved, solver, "-", SOLVED),
            (trial.predicted, "ROM", "--", PREDICTED),
        ):
            at_probe = np.concatenate([block[:, probe].copy() for _, block in blocks(side.cp)])
            signals = np.column_stack([at_probe, side.loads])
            frequency, power = periodogram(
                signals, window="hann", nfft=4 * len(time), scaling="spectrum", axis=0
            )
            shown = slice(1, len(frequency) // 4 + 2)
            for row, (history, spectrum) in enumerate(panels):
                history.plot(time, signals[:, row], style, color=colour, label=name)
                amplitude = np.sqrt(power[shown, row]) + 1e-12
                spectrum.semilogy(factor * frequency[shown], amplitude, style, color=colour)
                spectrum.set_ylim(1e-3 * amplitude.max(), 3 * amplitude.max())
                history.set_title(names[row], loc="left")
        figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
        panels[-1, 0].set_xlabel("time")
        panels[-1, 1].set_xlabel(label)
        what = "Load coefficients" if wing.frame else "Pressure"
        return Picture.of(figure, f"{what} against time, and RMS spectra.")


def forecast(run: Run, wing: Wing) -> Picture:
    if wing.frame:
        names, history = wing.loads.names, wing.loads.of(run.cp)
    else:
        points = np.argsort(-Moments.of(run.cp).rms)[:2]
        names = [f"cp at point {point + 1}" for point in points]
        history = np.vstack([block[:, points] for _, block in blocks(run.cp)])
    with drawing(10, 2.6) as figure:
        panels = figure.subplots(1, 3)
        panels[0].plot(run.time, run.q)
        panels[0].set(title="Modal amplitudes", xlabel="time")
        for axes, name, signal in zip(panels[1:], names, history.T, strict=False):
            axes.plot(run.time, signal, color=PREDICTED)
            axes.set(title=f"{name}, predicted", xlabel="time")
        return Picture.of(figure, f"{run.name}: predicted, and not checked against a solver.")


def training_motion(run: Run) -> Picture:
    with drawing(10, 1.9) as figure:
        axes = figure.subplots()
        axes.plot(run.time, run.q / np.maximum(abs(run.q).max(axis=0), 1e-30))
        axes.set(xlabel="time", ylabel="q / largest q")
        return Picture.of(figure, f"The motion of the training run {run.name}, one line a mode.")


def losses(curves: Mapping[str, Curve]) -> Picture:
    with drawing(10, 2.8) as figure:
        panels = figure.subplots(1, len(curves), squeeze=False, sharey=True)[0]
        for axes, (name, curve) in zip(panels, curves.items(), strict=True):
            axes.semilogy(curve.steps, curve.training, ".-", color=BASELINE, label="training")
            axes.semilogy(curve.steps, curve.validation, ".-", color=PREDICTED, label="validation")
            axes.set(title=name, xlabel="optimiser step")
        panels[0].legend()
        return Picture.of(figure, "Losses. The weights that validated best are kept.")
