"""A joined study's result, in words, tables and pictures."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...report.blocks import (
    BASELINE,
    PREDICTED,
    SOLVED,
    Block,
    Grid,
    Picture,
    Section,
    Text,
    drawing,
)
from ...report.page import shown
from ..buffet.report.responses import SOURCES
from .cycle import Cycle

MOST_BARS = 30


def headlines(cycles: Sequence[Cycle], summary: dict[str, Any]) -> list[str]:
    last, loads = cycles[-1], summary["buffet_loads"]
    if summary["fault"]:
        return [f"No design is shown to carry its buffet loads. {summary['fault']}"]
    name, finer = last.objective_name, " on a finer mesh" * bool(summary["mesh"])
    lines = [f"Best design: {name} = {shown(last.objective)}, solved and feasible{finer}."]
    if not last.sizing.summary["converged"]:
        lines.append(f"Its last sizing did not settle. {last.sizing.headlines[0]}")
    if not loads["file"]:
        return [*lines, "The flow is steady at this condition, so buffet adds nothing."]
    total = summary["buffet_adds"][name]
    lines.append(
        f"Buffet adds {shown(total['added'])} ({100 * total['added'] / total['without']:.2g} %) to "
        f"{name}. The design and its loads settled in {len(cycles) - 1} cycles."
    )
    lines.append(
        "A coupled run of the flow solver confirms the buffet loads of this design."
        if loads["confirmed"]
        else "The buffet loads are predicted by the ROM, and not confirmed by a flow solver."
    )
    if summary["synthetic"]:
        lines.append("The flow is synthetic: it comes from an analytic model, not from CFD.")
    if summary["no_thinner"]:
        lines.append("A lighter wing drew higher loads, so the later cycles only added material.")
    return lines + [f"In doubt: {doubt}." for doubt in loads["doubts"]]


def sections(cycles: Sequence[Cycle], summary: dict[str, Any]) -> list[Section]:
    last, (verdict, *rest) = cycles[-1], headlines(cycles, summary)
    result: list[Block] = [Text(verdict, "good" if summary["converged"] else "warning")]
    result += [Text(line, "warning" if line.startswith("In doubt") else "plain") for line in rest]
    found = [Section("Result", result)]
    if summary["buffet_adds"] and summary["buffet_loads"]["file"]:
        found.append(Section("What buffet adds", _added(summary["buffet_adds"])))
    found += [Section("Cycles", _cycles(cycles, summary)), Section("Sources", [_sources(summary)])]
    for name, step in (("Wing", last.sizing), ("Buffet", last.buffet)):
        own = step.sections if step else ()
        found += [Section(f"{name}: {section.title}", section.blocks) for section in own]
    return found


def _added(added: dict[str, dict[str, float]]) -> list[Block]:
    names, table = list(added), np.array([list(row.values()) for row in added.values()])
    shares = 100 * table[:, 2] / np.where(table[:, 0], abs(table[:, 0]), np.nan)
    largest = 1 + np.sort(np.argsort(-abs(shares[1:]))[:MOST_BARS])
    with drawing(9, 3.2) as figure:
        axes = figure.subplots()
        axes.bar([names[at] for at in largest], shares[largest], color=BASELINE)
        axes.axhline(0, color=SOLVED, linewidth=0.8)
        axes.set_ylabel("Added by buffet, %")
        axes.tick_params("x", rotation=45 if len(largest) > 8 else 0)
        picture = Picture.of(figure, "How much each member grows when buffet loads are added.")
    numbers = np.column_stack([table, shares]).tolist()
    rows = [[name, *row] for name, row in zip(names, numbers, strict=True)]
    header = ["", "Without buffet", "With buffet", "Added", "Added, %"]
    caption = (
        "Both designs are solved on the study's own mesh, before any check on a finer one. A "
        "member can shrink where its neighbours have grown."
    )
    return [picture, Grid(header, rows, caption)]


def _cycles(cycles: Sequence[Cycle], summary: dict[str, Any]) -> list[Block]:
    name, rows = cycles[0].objective_name, []
    for number, facts in enumerate(summary["cycles"]):
        changes = [facts.get(key) for key in ("objective_change", "load_change")]
        percent = [None if change is None else 100 * change for change in changes]
        bending = facts.get("root_loads", {}).get("bending")
        lowest, source = facts.get("frequencies", [None])[0], facts.get("loads_source")
        sized = [
            number,
            facts["mesh_refinement"],
            facts["solver_calls"],
            facts["objective"],
            percent[0],
        ]
        rows.append([*sized, lowest, bending, percent[1], SOURCES.get(source)])
    header = ["Cycle", "Mesh refinement", "FE solves", name, "Change, %", "First frequency"]
    header += ["Peak fluctuation of root bending", "Largest change of any load, %", "The loads are"]
    caption = (
        "Cycle 0 is sized for the manoeuvres alone. Each later wing is sized for the buffet loads "
        "of the row above, and its own loads stand beside it."
    )
    finer = [facts["mesh_refinement"] > 1 for facts in summary["cycles"]]
    ticks = [str(number) + "\nfiner mesh" * is_finer for number, is_finer in enumerate(finer)]
    with drawing(9, 2.8) as figure:
        left, right = figure.subplots(1, 2)
        left.plot([row[3] for row in rows], "o-", color=SOLVED)
        right.plot(np.array([row[6] for row in rows], float), "-", color=PREDICTED)
        for source, colour in (("predicted", PREDICTED), ("solved", SOLVED)):
            if points := [(row[0], row[6]) for row in rows if row[8] == source]:
                right.plot(*zip(*points, strict=True), "o", color=colour, label=source)
                right.legend()
        for axes, label in ((left, f"{name}, solved"), (right, header[6])):
            axes.set(xlabel="Cycle", title=label)
            axes.set_xticks(range(len(rows)), ticks)
            axes.ticklabel_format(axis="y", useOffset=False)
        picture = Picture.of(figure, "How the cycles converge.")
    return [picture, Grid(header, rows, caption)]


def _sources(summary: dict[str, Any]) -> Grid:
    loads = summary["buffet_loads"]
    confirmed = ", and confirmed by a coupled run" * loads["confirmed"]
    rows = [
        ["Mass, margins and frequencies", f"solved by {summary['solver']}"],
        ["Buffet loads", SOURCES.get(loads["source"], "none") + confirmed],
    ]
    rows += [
        [
            f"The flow's reaction to mode {mode['mode']} ({shown(mode['frequency'])} Hz)",
            f"predicted, but for the {mode['left_over']:.0%} of its shape that was not trained",
        ]
        for mode in summary["modes"] or ()
    ]
    caption = "Buffet drives every mode in full. What is left out is the pressure that the "
    return Grid(["Numbers", "Source"], rows, f"{caption}untrained part of a mode's motion causes.")
