"""The sections of a sizing study's report."""

from typing import Any

import numpy as np

from ...base.errors import SolveError
from ...data.answer import Answer
from ...learning.hierarchy import Comparison
from ...plugin.solver import Illustrator
from ...report.blocks import Block, Grid, Section, Text
from . import plots
from .search import Search
from .summary import verdict

MOST_ROWS = 20
NUDGE = 0.02  # of a variable's range, to each side


def sections(search: Search, summary: dict[str, Any]) -> list[Section]:
    best = summary["best"]
    found = [Section("Result", _result(search, summary))]
    if best["outputs"]:
        found += [
            Section("Design", _design(search, best)),
            Section("Structure", _structure(search, best)),
            Section("Search", [plots.progress(search.designs, search.solved(search.solver.calls))]),
            Section("Predicted against solved", _predictions(search, summary)),
            Section(
                "Sensitivities",
                [] if summary["status"] == "paused" else _sensitivities(search, best),
            ),
        ]
    found += [Section("Failed solves", _failures(search)), Section("Study", _facts(summary))]
    return [section for section in found if section.blocks]


def _result(search: Search, summary: dict[str, Any]) -> list[Block]:
    best = summary["best"]
    blocks: list[Block] = []
    blocks.append(
        Text(
            verdict(search, summary),
            "good" if best["feasible"] and summary["converged"] else "warning",
        )
    )
    if not best["outputs"]:
        return blocks
    check = next((c for c in search.hierarchy.checks if c.question == best["inputs"]), None)
    predicted = check.predicted.values if check else {}
    errors = check.predicted.errors if check else {}
    values = {**best["inputs"], **best["outputs"]}
    rows: list[list[Any]] = []
    for name in dict.fromkeys([*search.goal.outputs, *best["outputs"]]):
        limits, margin = search.study.constraints.get(name), best["margins"].get(name)
        rows.append(
            [name, values[name], limits and limits.min, limits and limits.max]
            + ([None, ""] if margin is None else [100 * margin, "met" if margin >= 0 else "MISSED"])
            + [predicted.get(name), errors.get(name) or None]
        )
    header = ["Output", "Solved", "Min", "Max", "Margin, %", "", "Predicted", "Its deviation"]
    caption = "A margin is a share of its limit, or 100 times the value if the limit is 0."
    blocks.append(Grid(header, rows, f"{caption} The prediction was made before the solve."))
    if best["notes"]:
        blocks.append(Grid(["The solver's notes", ""], [list(n) for n in best["notes"].items()]))
    return blocks


def _design(search: Search, best: dict[str, Any]) -> list[Block]:
    rows: list[list[Any]] = []
    for name, variable in search.study.variables.items():
        value, (low, high) = best["inputs"][name], variable.bounds
        edge = {low: "at its minimum", high: "at its maximum"}.get(value, "")
        rows.append([name, value, variable.unit, low, high, edge if low < high else "fixed"])
    blocks: list[Block] = [
        Grid(["Variable", "Value", "Unit", "Min", "Max", ""], rows, "summary.json has all digits."),
        plots.design(search.designs.space, best["inputs"]),
    ]
    if search.study.rules:
        blocks.append(Grid(["Rule", "Met by the design"], list(search.study.rules.items())))
    return blocks


def _structure(search: Search, best: dict[str, Any]) -> list[Block]:
    solver, folder = search.solver.solver, search.solver.folder_of(best["inputs"])
    if not isinstance(solver, Illustrator) or folder is None:
        return []
    try:
        return list(solver.illustrate(folder))
    except (OSError, SolveError, ValueError) as error:
        return [Text(f"The files in {folder} cannot be drawn: {error}", "warning")]


def _predictions(search: Search, summary: dict[str, Any]) -> list[Block]:
    checks = search.hierarchy.checks
    if not checks:
        return []
    blocks: list[Block] = [plots.parity(search.designs, checks)]
    if holdout := summary["holdout"]:
        rows = [
            [name, score["rows"], score["mae"], score["percent"], 100 * score["coverage"]]
            for name, score in holdout.items()
        ]
        header = ["Output", "Held out", "Mean error", "RMS error, %", "In the 90 % interval, %"]
        blocks.append(Grid(header, rows))
    flagged = [check for check in checks if check.disagreement]
    if flagged and search.settings.policy == "verify":
        caption = (
            f"{len(flagged)} answers disagree with the surrogate. The solved values were used."
        )
        flags = [_flag(search, check) for check in flagged[:MOST_ROWS]]
        blocks.append(Grid(["Folder", "Disagreement"], flags, caption))
    return blocks


def _flag(search: Search, check: Comparison) -> list[str]:
    folder = search.solver.folder_of(check.question)
    return [folder.name if folder else _spelled(check.question), check.disagreement]


def _sensitivities(search: Search, best: dict[str, Any]) -> list[Block]:
    space, x = search.designs.space, search.designs.rows([best["inputs"]])
    model = search.final_model(x[0])
    if model is None:
        return []
    nudges = NUDGE * np.diag(space.upper - space.lower)
    above, below = (np.clip(x + s * nudges, space.lower, space.upper) for s in (1, -1))
    rise = model.predict(above)[0] - model.predict(below)[0]
    y = np.array(search.goal.row(best["inputs"], Answer(best["outputs"])))
    sizes = np.where(x == 0, space.upper - space.lower, x)
    with np.errstate(all="ignore"):
        elasticities = rise / np.diag(above - below)[:, None] * np.abs(sizes.T / y)
    return [plots.sensitivities(search.designs, elasticities)]


def _failures(search: Search) -> list[Block]:
    rows = [
        [_spelled(call.question), call.answer.reason]
        for call in search.solver.calls
        if call.answer and not call.answer.ok
    ]
    caption = f"{len(rows)} failed. They steer the search and are not fitted. calls.csv has all."
    return [Grid(["Design", "Reason"], rows[:MOST_ROWS], caption)] if rows else []


def _facts(summary: dict[str, Any]) -> list[Block]:
    keys = ("solver", "surrogate", "optimizer", "policy", "seed", "budget", "solver_calls")
    counts = [key for key in ("reused_calls", "guide_calls", "surrogate_answers") if summary[key]]
    rows = [[key.replace("_", " ").capitalize(), str(summary[key])] for key in (*keys, *counts)]
    return [Grid(["", ""], rows)]


def _spelled(question: Any) -> str:
    return ", ".join(f"{name} = {value:.4g}" for name, value in question.items())
