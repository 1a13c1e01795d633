"""The pictures of a sizing study's report."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

from ...base.arrays import Floats
from ...design.designs import Designs
from ...design.goal import Results
from ...design.space import Space
from ...learning.hierarchy import Comparison
from ...report.blocks import BASELINE, PREDICTED, SOLVED, Picture, drawing

MOST_PANELS = 12
MOST_POINTS = 500
GREY = "#a0a0a0"


def _labels(names: Sequence[str]) -> list[str]:
    return [name if len(name) <= 30 else f"{name[:29]}\N{HORIZONTAL ELLIPSIS}" for name in names]


def design(space: Space, inputs: Mapping[str, float]) -> Picture:
    values, rows = np.array([inputs[name] for name in space.names]), np.arange(len(space))
    shares = (values - space.lower) / np.maximum(space.upper - space.lower, 1e-300)
    with drawing(8, 0.4 + 0.32 * len(space)) as figure:
        axes = figure.subplots()
        axes.hlines(rows, 0, 1, color="#dddddd", linewidth=5)
        axes.plot(shares, rows, "o", color=SOLVED)
        for row in rows.tolist():
            axes.text(-0.02, row, f"{space.lower[row]:g}", ha="right", va="center", color="#555555")
            axes.text(1.02, row, f"{space.upper[row]:g}", va="center", color="#555555")
            axes.text(shares[row], row - 0.22, f"{values[row]:.4g}", ha="center", fontsize=8)
        axes.set_yticks(rows, _labels(space.names))
        axes.set(xlim=(-0.13, 1.13), ylim=(len(space) - 0.5, -0.8), xticks=[])
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
        return Picture.of(figure, "The design between its bounds.")


def progress(designs: Designs, solved: Results) -> Picture:
    goal = designs.goal
    numbers, values = np.arange(1, len(solved) + 1), solved.y[:, 0]
    feasible = (solved.violation == 0) & designs.space.allows(solved.x)
    best = np.minimum.accumulate(np.where(feasible, solved.cost, np.inf))
    size = 5 if len(solved) < MOST_POINTS else 1.5
    with drawing(10, 3.6) as figure:
        axes = figure.subplots()
        axes.plot(numbers[~feasible], values[~feasible], "o", ms=size, mfc="none", color=GREY)
        axes.plot(numbers[feasible], values[feasible], "o", ms=size, color=SOLVED)
        axes.step(numbers, goal.sign * best, where="post", color=BASELINE)
        failed = numbers[~solved.ok]
        axes.plot(failed, 0.03 + 0 * failed, "x", color=GREY, transform=axes.get_xaxis_transform())
        axes.legend(["infeasible", "feasible", "best so far", "failed"][: 3 + bool(len(failed))])
        if np.nanmin(values) > 0 and np.nanmax(values) > 10 * np.nanmin(values):
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter("")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="solver calls", ylabel=_labels([goal.objective])[0])
        return Picture.of(figure, "Every point is solved.")


def parity(designs: Designs, checks: Sequence[Comparison]) -> Picture:
    checks = checks[:: -(-len(checks) // MOST_POINTS)]
    questions, predictions = [c.question for c in checks], [c.predicted for c in checks]
    solved = designs.outputs(questions, [check.solved for check in checks])
    predicted, errors = designs.outputs(questions, predictions), designs.deviations(predictions)
    names = designs.goal.outputs[:MOST_PANELS]
    rows = -(-len(names) // 4)
    with drawing(2.5 * min(len(names), 4), 2.7 * rows) as figure:
        for column, name in enumerate(_labels(names)):
            axes = figure.add_subplot(rows, min(len(names), 4), column + 1)
            true, expected = solved[:, column], predicted[:, column]
            # An early, wild prediction must not flatten the rest: it is drawn at the edge.
            room = 0.5 * (np.nanmax(true) - np.nanmin(true)) or 0.5 * abs(np.nanmax(true)) or 1
            within = np.clip(expected, np.nanmin(true) - room, np.nanmax(true) + room)
            for marker, side in (("v", -1), ("o", 0), ("^", 1)):
                these = np.sign(expected - within) == side
                axes.plot(true[these], within[these], marker, ms=4, color=PREDICTED)
            axes.plot(true, true, linewidth=0.8, color=SOLVED)
            axes.set_ylim(axes.get_ylim())
            axes.errorbar(true, expected, errors[:, column], fmt="none", color=PREDICTED, alpha=0.3)
            axes.locator_params(nbins=4)
            axes.set(title=name, xlabel="solved", ylabel="" if column % 4 else "predicted")
        caption = (
            "Each prediction was made before its design was solved. Bars are one deviation, "
            "and triangles lie off the scale."
        )
        return Picture.of(figure, caption)


def sensitivities(designs: Designs, elasticities: Floats) -> Picture:
    names = designs.goal.outputs[:MOST_PANELS]
    shown = np.ma.masked_invalid(elasticities[:, :MOST_PANELS])
    reach = float(np.clip(np.abs(shown.filled(0)).max(), 0.1, 3))
    with drawing(2 + 1.1 * len(names), 1 + 0.3 * len(shown)) as figure:
        axes = figure.subplots()
        axes.imshow(shown, cmap="RdBu_r", vmin=-1.6 * reach, vmax=1.6 * reach, aspect="auto")
        for (row, column), value in np.ndenumerate(shown.filled(np.nan)):
            if abs(value) >= 0.005:
                axes.text(column, row, f"{value:.2f}", ha="center", va="center", fontsize=8)
        axes.set_xticks(range(len(names)), _labels(names), rotation=20, ha="left")
        axes.set_yticks(range(len(shown)), _labels(designs.space.names))
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)
        caption = (
            "Predicted, not solved: % change of each output for 1 % more of each variable "
            "(of its range, if it is at 0)."
        )
        return Picture.of(figure, caption)
