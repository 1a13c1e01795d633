"""The section on the sweep. Filled marks are solved; open marks are predicted."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes

from ....aeroelastic.harmonics import LOCKED, Harmonics
from ....aeroelastic.loads import LIFT, MOMENT
from ....report.blocks import Block, Grid, Picture, Section, Text, drawing
from ..sweep import SweepResult
from ..wing import Wing
from .histories import frequency_axis

MOST_MODES = 6
SOURCES = {"solver": "solved", "recorded": "solved (recorded)", "surrogate": "predicted, unchecked"}
MARKS = "Filled: solved. Open: predicted. Crossed: predicted, with doubts."


def sweep_section(results: Sequence[SweepResult], wing: Wing) -> Section:
    checked = sum(result.checked for result in results)
    doubted = sum(bool(result.doubts) for result in results)
    blocks: list[Block] = [
        Text(
            f"{checked} of {len(results)} cases come from the solver. The rest are predictions "
            f"that no solver has checked. Cases with doubts: {doubted}.",
            "warning" if doubted else "plain",
        )
    ]
    for mode in sorted({result.case.mode for result in results})[:MOST_MODES]:
        if own := [r for r in results if r.case.mode == mode and r.harmonics]:
            blocks += [_curves(own, mode), _lock_in(own, mode, wing)]
    blocks.append(_cases(results))
    if compared := [result for result in results if result.predicted]:
        blocks.append(_checks(compared))
    return Section("Sweep", blocks)


def _curves(results: Sequence[SweepResult], mode: int) -> Picture:
    quantities: dict[str, Callable[[Harmonics], float]] = {
        "Mean lift": lambda h: h.mean[LIFT],
        "RMS root bending moment": lambda h: h.rms[MOMENT],
        "Peak root bending moment": lambda h: h.peak[MOMENT],
        "Generalised force / amplitude": lambda h: abs(h.forces[mode]),
        "Its phase lead, degrees": lambda h: np.angle(1j * h.forces[mode], deg=True) - 90,
        "Aerodynamic damping": lambda h: -h.forces[mode].imag,
    }
    with drawing(10, 5) as figure:
        panels = figure.subplots(2, 3, sharex=True)
        for number, amplitude in enumerate(sorted({r.case.amplitude for r in results})):
            line = sorted(
                (r for r in results if r.case.amplitude == amplitude),
                key=lambda r: r.case.frequency,
            )
            frequencies, colour = [r.case.frequency for r in line], f"C{number % 10}"
            for axes, (title, value) in zip(panels.flat, quantities.items(), strict=True):
                values = [value(r.harmonics) for r in line if r.harmonics]
                style = ":" if line[0].source == "recorded" else "-"
                axes.plot(frequencies, values, style, color=colour, label=f"{100 * amplitude:g} %")
                _mark(axes, line, values, [colour] * len(line), 6)
                axes.set_title(title)
        for axes in panels[1]:
            axes.set_xlabel("reduced frequency k")
        panels[0, 0].legend(title="amplitude / chord")
        return Picture.of(figure, f"Mode {mode + 1}. Positive damping is stable. {MARKS}")


def _lock_in(results: Sequence[SweepResult], mode: int, wing: Wing) -> Picture:
    cases = [(result.case, result.harmonics) for result in results if result.harmonics]
    factor, label = frequency_axis(wing)
    with drawing(10, 3) as figure:
        lock, spectra = figure.subplots(1, 2)
        colours = ["#009e73" if h.locked >= LOCKED else "#7f7f7f" for _, h in cases]
        _mark(lock, results, [100 * case.amplitude for case, _ in cases], colours, 11)
        for case, harmonics in cases:
            place = case.frequency, 100 * case.amplitude
            text = f"{harmonics.locked:.0%}"
            lock.annotate(text, place, (0, 9), textcoords="offset points", ha="center", size=8)
        lock.set(title="Lock-in: green if locked", xlabel=label, ylabel="amplitude / chord, %")
        lock.margins(0.08, 0.25)
        amplitude = min(case.amplitude for case, _ in cases)
        line = [(c, h) for c, h in cases if c.amplitude == amplitude]
        for case, harmonics in line[:: 1 + len(line) // 8]:
            frequency, level = harmonics.spectrum
            spectra.plot(factor * frequency, level, label=f"k = {case.frequency:.3g}")
        spectra.set(title=f"RMS spectrum of cp at {100 * amplitude:g} %", xlabel=label)
        spectra.set_xlim(0, 3 * max(case.frequency for case, _ in cases))
        spectra.legend(fontsize=8)
        caption = f"Mode {mode + 1}. The share of the fluctuation that repeats with the motion."
        return Picture.of(figure, f"{caption} {MARKS}")


def _mark(
    axes: Axes,
    results: Sequence[SweepResult],
    values: Sequence[float],
    colours: Sequence[str],
    size: int,
) -> None:
    for result, value, colour in zip(results, values, colours, strict=True):
        marker = "X" if result.doubts and not result.checked else "o"
        face = colour if result.checked else "white"
        axes.plot(result.case.frequency, value, marker, mec=colour, mfc=face, ms=size)


def _cases(results: Sequence[SweepResult]) -> Grid:
    header = ["Case", "Source", "Mean lift", "RMS lift", "Peak moment", "Force", "Phase"]
    rows = [
        [
            result.case.name,
            SOURCES[result.source] if result.harmonics else "no answer",
            *_figures(result),
            None if result.checked else result.estimated_error,
            "; ".join(result.doubts) or result.reason,
        ]
        for result in results
    ]
    return Grid([*header, "Expected error", "Doubts, or why it was solved"], rows, "Every case.")


def _figures(result: SweepResult) -> Sequence[float | None]:
    if not (h := result.harmonics):
        return [None] * 5
    force = h.forces[result.case.mode]
    return [h.mean[LIFT], h.rms[LIFT], h.peak[MOMENT], abs(force), round(np.angle(force, True), 1)]


def _checks(results: Sequence[SweepResult]) -> Grid:
    rows = []
    for r in results:
        assert r.predicted
        assert r.harmonics
        ratio = r.predicted.forces[r.case.mode] / r.harmonics.forces[r.case.mode]
        misses = [round(100 * (abs(ratio) - 1), 1), round(np.angle(ratio, deg=True), 1)]
        rows.append([r.case.name, r.estimated_error, r.error, *misses])
    header = ["Case", "Expected error", "True error", "Force error, %", "Phase error, degrees"]
    return Grid(
        header, rows, "The ROM against the solver, on cases that it had not been trained on."
    )
