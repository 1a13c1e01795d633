"""The pictures of a sizing study's report."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ...base.arrays import Bools, Floats
from ...design.designs import Designs
from ...design.goal import Results
from ...design.space import Space
from ...learning.hierarchy import Comparison
from ...report.blocks import BASELINE, PREDICTED, SOLVED, Picture, drawing
from .margins import Margin

MOST_PANELS = 12
MOST_POINTS = 500
PANEL_ROWS = 30
WIDEST_MARGIN = 100
MARKERS = {"o": SOLVED, "s": BASELINE, "^": "#009e73", "D": "#cc79a7"}
GREY = "#a0a0a0"


def _labels(names: Sequence[str]) -> list[str]:
    return [name if len(name) <= 30 else f"{name[:29]}\N{HORIZONTAL ELLIPSIS}" for name in names]


def _panels(figure: Figure, names: Sequence[str]) -> Iterator[tuple[Axes, slice]]:
    """Deal the names into panels side by side, each name a row. Yield each panel and its names."""
    count, rows = _layout(len(names))
    for panel, axes in enumerate(figure.subplots(1, count, sharex=True, squeeze=False)[0]):
        part = slice(panel * rows, (panel + 1) * rows)
        axes.set_yticks(range(len(names[part])), _labels(names[part]))
        axes.set_ylim(rows - 0.5, -0.8)
        axes.tick_params(axis="y", length=0)
        yield axes, part


def _layout(names: int) -> tuple[int, int]:
    panels = min(-(-names // PANEL_ROWS), 3)
    return panels, -(-names // panels)


def design(space: Space, inputs: Mapping[str, float]) -> Picture:
    values = np.array([inputs[name] for name in space.names])
    shares = (values - space.lower) / np.maximum(space.upper - space.lower, 1e-300)
    panels, height = _layout(len(space))
    with drawing(8 if panels == 1 else 10, 0.4 + 0.3 * height) as figure:
        for axes, part in _panels(figure, space.names):
            rows = range(len(values[part]))
            axes.hlines(rows, 0, 1, color="#dddddd", linewidth=5)
            axes.plot(shares[part], rows, "o", color=SOLVED, ms=5)
            for row, low, high, share, value in zip(
                rows, space.lower[part], space.upper[part], shares[part], values[part], strict=True
            ):
                axes.text(-0.04, row, f"{low:g}", ha="right", va="center", color="#555555")
                axes.text(1.04, row, f"{high:g}", va="center", color="#555555")
                axes.text(share, row - 0.22, f"{value:.4g}", ha="center", fontsize=8)
            axes.set(xlim=(-0.13 * panels, 1 + 0.13 * panels), xticks=[])
            axes.spines[:].set_visible(False)
        return Picture.of(figure, "The design between its bounds.")


def margins(names: Sequence[str], least: Mapping[tuple[str, str], Margin]) -> Picture:
    outputs = list(dict.fromkeys(output for _, output in least))[: len(MARKERS)]
    with drawing(10, 1 + 0.2 * _layout(len(names))[1]) as figure:
        for axes, part in _panels(figure, names):
            axes.axvline(0, color=GREY, linewidth=1)
            axes.grid(axis="y", color="#eeeeee")
            for output, (marker, colour) in zip(outputs, MARKERS.items(), strict=False):
                for row, name in enumerate(names[part]):
                    if entry := least.get((name, output)):
                        fill = colour if entry.known == "solved" else "none"
                        edge = PREDICTED if entry.known == "predicted" else colour
                        at = np.clip(100 * entry.margin, -WIDEST_MARGIN, WIDEST_MARGIN)
                        axes.plot(at, row, marker, color=edge, mfc=fill, ms=5)
            axes.set_xlabel("margin, %")
        keys = [Line2D([], [], marker=m, color=c, linestyle="") for m, c in MARKERS.items()]
        figure.legend(
            keys[: len(outputs)], _labels(outputs), loc="outside upper center", ncols=len(MARKERS)
        )
        caption = (
            f"The least margin of each variable's own parts; one over {WIDEST_MARGIN} % is drawn "
            "there. An open mark is an upper bound or, if orange, a prediction."
        )
        return Picture.of(figure, caption)


def progress(designs: Designs, solved: Results, finer: Bools) -> Picture:
    goal = designs.goal
    numbers, values = np.arange(1, len(solved) + 1), solved.y[:, 0]
    feasible = (solved.violation == 0) & designs.space.allows(solved.x)
    best = np.minimum.accumulate(np.where(feasible, solved.cost, np.inf))
    if finer.any():  # a finer mesh overrules what was feasible before it
        best[finer.argmax() :] = np.minimum.accumulate(
            np.where(feasible & finer, solved.cost, np.inf)
        )[finer.argmax() :]
    size = 5 if len(solved) < MOST_POINTS else 1.5
    with drawing(10, 3.6) as figure:
        axes = figure.subplots()
        axes.plot(numbers[~feasible], values[~feasible], "o", ms=size, mfc="none", color=GREY)
        axes.plot(numbers[feasible], values[feasible], "o", ms=size, color=SOLVED)
        axes.step(numbers, goal.sign * best, where="post", color=BASELINE)
        failed = numbers[~solved.ok]
        axes.plot(failed, 0.03 + 0 * failed, "x", color=GREY, transform=axes.get_xaxis_transform())
        axes.legend(["infeasible", "feasible", "best so far", "failed"][: 3 + bool(len(failed))])
        if finer.any():
            axes.axvline(finer.argmax() + 0.5, color=GREY, linestyle=":")
        if np.nanmin(values) > 0 and np.nanmax(values) > 10 * np.nanmin(values):
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter("")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="solver calls", ylabel=_labels([goal.objective])[0])
        return Picture.of(
            figure,
            "Every point is solved."
            + " The mesh check begins at the dotted line." * bool(finer.any()),
        )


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
            middle = np.nanmean(true)  # differences in the eighth digit are not worth an axis
            axes.update_datalim(middle * np.array([[0.99, 0.99], [1.01, 1.01]]))
            axes.autoscale_view()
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
    rows = np.sort(np.argsort(-np.abs(shown.filled(0)).max(axis=1), kind="stable")[:PANEL_ROWS])
    shown, variables = shown[rows], [designs.space.names[row] for row in rows]
    reach = float(np.clip(np.abs(shown.filled(0)).max(), 0.1, 3))
    with drawing(2 + 1.1 * len(names), 1 + 0.3 * len(shown)) as figure:
        axes = figure.subplots()
        axes.imshow(shown, cmap="RdBu_r", vmin=-1.6 * reach, vmax=1.6 * reach, aspect="auto")
        for (row, column), value in np.ndenumerate(shown.filled(np.nan)):
            if abs(value) >= 0.005:
                axes.text(column, row, f"{value:.2f}", ha="center", va="center", fontsize=8)
        axes.set_xticks(range(len(names)), _labels(names), rotation=20, ha="left")
        axes.set_yticks(range(len(shown)), _labels(variables))
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)
        caption = (
            "Predicted, not solved: % change of each output for 1 % more of each variable "
            "(of its range, if it is at 0). Of many entries, only the worst is shown."
            + " These are the variables that matter most."
            * (len(rows) < len(elasticities))
        )
        return Picture.of(figure, caption)
