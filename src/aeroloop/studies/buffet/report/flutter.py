"""The stability of a study in words, V-g and V-f plots, and the flutter boundary."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ....aeroelastic.stability.locus import Locus
from ....data.condition import CONDITIONS
from ....report.blocks import PREDICTED, SOLVED, Block, Grid, Picture, Text, drawing
from .conditions import AXES

Row = Mapping[str, Any]
MOST_PLOTS = 6


def verdict(row: Row, highest: float) -> str:
    """One onset, or its absence, as a sentence."""
    solved, pressure = row["source"] == "solver", row["dynamic_pressure"]
    if pressure is None:
        how = "confirmed by a coupled run of the solver" if solved else "predicted"
        return f"no flutter or divergence up to a dynamic pressure of {highest:,.6g} ({how})"
    where = (
        f"at a dynamic pressure of {_figure(pressure)}" if pressure else "at any dynamic pressure"
    )
    how = "between coupled runs of the solver" if solved else "predicted"
    if pressure and row["dynamic_pressure_error"]:
        how += f", expected error {row['dynamic_pressure_error'] / pressure:.1%}"
    frequency = f", with the frequency {row['frequency']:.4g}" if row["frequency"] else ""
    return f"{row['kind']} sets in {where}{frequency} ({how})"


def stability_blocks(rows: Sequence[Row], loci: Sequence[Locus]) -> Iterator[Block]:
    """`rows` and `loci` are those of each structure."""
    flow = loci[0].system.flow
    if flow.oscillation:
        yield Text(
            f"The flow oscillates by itself, at the frequency {flow.oscillation:.4g}. That forces "
            "the wing, and is no instability of it. The roots are averages over the flow's cycle."
        )
    yield _table(rows)
    order = sorted(range(len(rows)), key=lambda n: height(rows[n]))[:MOST_PLOTS]
    yield from (_damping_and_frequency(rows[n], loci[n]) for n in sorted(order))


def boundary_blocks(rows: Sequence[Row], highest: float) -> Iterator[Block]:
    axis = max(CONDITIONS, key=lambda name: len({row[name] for row in rows}))
    others = [name for name in CONDITIONS if name != axis and len({r[name] for r in rows}) > 1]
    lines: dict[str, list[Row]] = {}
    rows = sorted(rows, key=lambda row: row[axis] or 0)
    for row in rows:
        name = ", ".join([row["structure"], *(f"{key} {row[key]}" for key in others)])
        lines.setdefault(name, []).append(row)
    with drawing(10, 3.8) as figure:
        panels = figure.subplots(1, 2)
        for number, (name, line) in enumerate(lines.items()):
            _boundary_line(panels, [row[axis] for row in line], line, f"C{number}", name, highest)
        for axes, label in zip(panels, ("dynamic pressure", "frequency"), strict=True):
            axes.set(xlabel=AXES[axis], ylabel=f"{label} at the onset")
        panels[0].set_ylim(0, 1.08 * highest)
        figure.legend(loc="outside right upper")
        yield Picture.of(
            figure,
            "The flutter boundary. Filled: between runs of the solver. Open: predicted, with the "
            "expected error. A triangle: stable up to there. Frequency 0 is divergence.",
        )
    yield _table(rows, [axis, *others])


def _boundary_line(
    panels: Sequence[Axes], x: list[float], rows: list[Row], colour: str, name: str, highest: float
) -> None:
    for axes, key in zip(panels, ("dynamic_pressure", "frequency"), strict=True):
        y = np.array([row[key] for row in rows], float)
        axes.plot(x, y, color=colour, label=name if key == "frequency" else None)
        for place, value, row in zip(x, y, rows, strict=True):
            face, error = colour if row["source"] == "solver" else "white", row.get(f"{key}_error")
            axes.errorbar(place, value, error, fmt="o", color=colour, mfc=face, elinewidth=0.6)
            if np.isnan(value) and key == "dynamic_pressure":
                axes.plot(place, highest, "^", color=colour, mfc=face)


def _damping_and_frequency(row: Row, locus: Locus) -> Picture:
    values, pressures = locus.values, locus.pressures
    with np.errstate(divide="ignore", invalid="ignore"):
        g = np.where(values.imag > 0, 2 * values.real / values.imag, np.nan)
    with drawing(10, 3.2) as figure:
        damping, frequency = figure.subplots(1, 2, sharex=True)
        for branch, mode in enumerate(locus.modes):
            unnamed = "root of the flow" if values[-1, branch].imag else "static root"
            name = f"mode {mode}" if mode else unnamed
            damping.plot(pressures, g[:, branch], color=f"C{branch}")
            cycles = values[:, branch].imag / (2 * np.pi)
            frequency.plot(pressures, cycles, color=f"C{branch}", label=name)
        for number, run in enumerate(row["runs"]):
            at, style = run["dynamic_pressure"], {"color": SOLVED, "ms": 4}
            frequency.plot(at, run["frequency"], "s", label=None if number else "solver", **style)
            if run["frequency"]:
                damping.plot(at, run["growth_rate"] / (np.pi * run["frequency"]), "s", **style)
        if (onset := row["dynamic_pressure"]) is not None:
            colour = SOLVED if row["source"] == "solver" else PREDICTED
            error = row["dynamic_pressure_error"] or 0
            for axes in (damping, frequency):
                axes.axvline(onset, color=colour, linestyle=":", label=row["kind"])
                axes.axvspan(onset - error, onset + error, color=colour, alpha=0.12, linewidth=0)
        damping.axhline(0, color="0.6", linewidth=0.8)
        low, high = damping.get_ylim()
        damping.set_ylim(max(low, -0.5), min(high, 0.25))
        damping.set(title="V-g", ylabel="g = 2 growth rate / omega", xlim=(0, pressures[-1]))
        frequency.set(title="V-f", ylabel="frequency")
        for axes in (damping, frequency):
            axes.set_xlabel("dynamic pressure")
        figure.legend(*frequency.get_legend_handles_labels(), loc="outside right upper")
        return Picture.of(
            figure,
            f"Structure: {row['structure']}. The lines are predicted, at a fixed Mach number and "
            "speed, and a positive g is unstable. A shaded band is the onset's expected error.",
        )


def _table(rows: Sequence[Row], conditions: Sequence[str] = ()) -> Grid:
    header = ["Structure", "Instability", "Dynamic pressure", "Expected error", "Frequency"]
    keys = ["dynamic_pressure", "dynamic_pressure_error", "frequency"]
    return Grid(
        [*(AXES[name].capitalize() for name in conditions), *header, "Source", "Remarks"],
        [
            [
                *(row[name] for name in conditions),
                *(row["structure"], row["kind"] or "none", *(row[key] for key in keys)),
                "solved" if row["source"] == "solver" else "predicted",
                "; ".join(dict.fromkeys(filter(None, [row.get("disagreement"), *row["doubts"]]))),
            ]
            for row in rows
        ],
        "The lowest onset of each structure. Frequencies are cycles per unit of time.",
    )


def height(row: Row) -> float:
    return np.inf if row["dynamic_pressure"] is None else float(row["dynamic_pressure"])


def _figure(value: float) -> str:
    return f"{float(f'{value:.4g}'):,.10g}"
