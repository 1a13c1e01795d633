"""Pictures of coupled responses and of their loads."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from ....aeroelastic.stations import KINDS
from ....report.blocks import BASELINE, PREDICTED, SOLVED, Picture, drawing
from ..buffet_loads import BuffetLoads, Gauges
from ..response import BENDING, Response

NAMES = {"shear": "Shear", "bending": "Bending moment", "torque": "Torque"}
MOST_ROWS = 6


def overview(worst: Response, others: Sequence[Response], case: str) -> Picture:
    """The worst response's bending along the span and in time, and how the others compare."""
    assert worst.loads
    found, colour, gauges = worst.loads, _colour(worst), worst.loads.gauges
    with drawing(10, 3.1) as figure:
        span, history, *rest = figure.subplots(1, 2 + (len(others) > 1))
        _swings(span, found, BENDING, colour)
        span.set_title(f"{_name('bending', gauges)}: swing along the span")
        span.legend()
        history.plot(*worst.trace[:, :2].T, color=colour, linewidth=0.9)
        for peak in ("design_max", "design_min"):
            history.axhline(found.loads.summary(BENDING)[peak], color="0.5", linestyle=":")
        history.set(
            title="At the root, with its design peaks", xlabel=gauges.labelled("time", "time")
        )
        history.ticklabel_format(useOffset=False)
        history.locator_params(axis="x", nbins=4)
        for axes in rest:
            _compared(axes, others, gauges)
        source = "Solved" if worst.answer.source == "solver" else "Predicted"
        return Picture.of(figure, f"{source} bending moment ({gauges.content}) {case}.")


def along_span(response: Response, caption: str) -> Picture:
    found = response.loads
    assert found
    gauges, colour = found.gauges, _colour(response)
    with drawing(10, 4.8) as figure:
        panels = figure.subplots(2, len(KINDS), sharex=True)
        for k, (whole, swings) in enumerate(panels.T):
            mean, above, below = (
                a[k::3] for a in (found.loads.mean, found.loads.above, found.loads.below)
            )
            whole.plot(gauges.stations.spans, mean, color=colour, label="mean")
            band = {"color": colour, "alpha": 0.25, "linewidth": 0, "label": "between design peaks"}
            whole.fill_between(gauges.stations.spans, mean - below, mean + above, **band)
            whole.set_title(_name(KINDS[k], gauges))
            _swings(swings, found, k, colour)
            swings.set_title("Its swing about the mean")
        for axes in panels[:, BENDING]:
            axes.legend()
        return Picture.of(figure, caption)


def spectra(response: Response, caption: str) -> Picture:
    found = response.loads
    assert found
    (frequency, densities), gauges = found.spectra, found.gauges
    titles = [
        f"Root {_name('bending', gauges).lower()}",
        f"Acceleration at {next(iter(gauges.points))}",
    ]
    shown = frequency <= 2.5 * max(
        response.structure.frequencies.max(), response.sizes["dominant_frequency"]
    )
    with drawing(10, 2.8) as figure:
        for axes, title, density in zip(figure.subplots(1, 2), titles, densities.T, strict=True):
            floor = 1e-7 * density.max() + 1e-300
            axes.semilogy(
                frequency[shown], np.maximum(density[shown], floor), color=_colour(response)
            )
            for natural in response.structure.frequencies[
                response.structure.frequencies < frequency[-1]
            ]:
                axes.axvline(natural, color="0.5", linestyle=":", linewidth=0.9)
            axes.set(title=title.split(" [")[0], ylabel="power spectral density")
            axes.set_xlabel(gauges.labelled("frequency", "frequency"))
        return Picture.of(figure, f"{caption} Dotted lines mark the natural frequencies.")


def histories(found: Sequence[Response], gauges: Gauges) -> Picture:
    """One row for each response, up to `MOST_ROWS`; the solved cases come first."""
    solved = {each.case for each in found if each.answer.source == "solver"}
    ranked = sorted(found, key=lambda each: (each.case not in solved, -each.case[0], each.case[1]))
    shown = sorted(ranked[:MOST_ROWS], key=lambda each: each.case)
    with drawing(10, 0.4 + 1.5 * len(shown)) as figure:
        panels = figure.subplots(len(shown), 2, squeeze=False)
        for (motion, moment), each in zip(panels, shown, strict=True):
            time, style = each.trace[:, 0], {"color": _colour(each), "linewidth": 0.9}
            for mode, moved in enumerate(each.trace[:, 2:].T):
                motion.plot(time, moved, alpha=0.45 if mode else 1, **style)
            moment.plot(time, each.trace[:, 1], **style)
            case = "dynamic pressure {:g}, frequencies x {:g}".format(*each.case)
            motion.set_title(
                f"{gauges.labelled('Displacement', 'displacement')}; {case}", loc="left"
            )
            moment.set_title(f"{_name('bending', gauges)} at the root", loc="left")
            moment.ticklabel_format(useOffset=False)
        for axes in panels[-1]:
            axes.set_xlabel(gauges.labelled("time", "time"))
        caption = (
            "Orange is predicted and black is solved. Modes after the first are drawn fainter."
        )
        return Picture.of(figure, f"{caption} Of a settled motion, the last periods are shown.")


def _swings(axes: Axes, found: BuffetLoads, kind: int, colour: str) -> None:
    spans, own = found.gauges.stations.spans, slice(kind, None, len(KINDS))
    axes.plot(spans, found.loads.swing[own], ".-", color=colour, label="design peak")
    axes.plot(spans, found.loads.rms[own], "--", color=colour, label="RMS")
    if found.gauges.elastic.inertia:
        axes.plot(spans, found.aerodynamic[own], ":", color=BASELINE, label="RMS without inertia")
    axes.set(xlabel=found.gauges.labelled("distance from the root", "displacement"))
    axes.set_ylim(bottom=0)


def _compared(axes: Axes, found: Sequence[Response], gauges: Gauges) -> None:
    """Against whichever of dynamic pressure and frequency factor takes more values."""
    rows = np.array([[*each.case, each.loads.loads.swing[BENDING]] for each in found if each.loads])
    along = int(len(set(rows[:, 1])) > len(set(rows[:, 0])))
    names = [gauges.labelled("dynamic pressure", "pressure"), "frequency factor"]
    for value in (family := np.unique(rows[:, 1 - along])):
        line = rows[rows[:, 1 - along] == value][:, [along, 2]]
        axes.plot(*line[line[:, 0].argsort()].T, color="0.6", linewidth=0.9)
        if len(family) > 1:
            axes.annotate(f" {value:g}", line[line[:, 1].argmax()], fontsize=8)
    axes.scatter(rows[:, along], rows[:, 2], 18, [_colour(each) for each in found], zorder=3)
    other = f", by {names[1 - along].split(' [')[0]}" if len(family) > 1 else " in each case"
    axes.set(title=f"Peak swing at the root{other}", xlabel=names[along])
    axes.set_ylim(bottom=0)


def _name(kind: str, gauges: Gauges) -> str:
    name = NAMES[kind] if gauges.elastic.inertia else f"Aerodynamic {NAMES[kind].lower()}"
    return gauges.labelled(name, kind)


def _colour(response: Response) -> str:
    return SOLVED if response.answer.source == "solver" else PREDICTED
