"""The sections of a sizing study's report."""

from typing import Any

import numpy as np

from ...base.arrays import Floats
from ...base.errors import SolveError
from ...data.answer import Answer
from ...learning.hierarchy import Comparison
from ...plugin.solver import REFINEMENT, Illustrator, on_its_mesh
from ...report.blocks import Block, Grid, Section, Text
from ...report.page import shown
from . import plots
from .course import SearchCourse
from .headlines import mesh_line, predicted, verdict
from .margins import Margin, Margins
from .search import Search
from .summary import best_call

MOST_ROWS = 20
MOST_COLUMNS = 4  # of margins, beside the variables
NUDGE = 0.02  # of a variable's range, to each side


def sections(course: SearchCourse, margins: Margins, summary: dict[str, Any]) -> list[Section]:
    search, best, drawn = course.search, summary["best"], course.search.settings.pictures
    solved = bool(best["outputs"]) and best["source"] == "solver"
    found = [Section("Result", _result(search, margins, summary))]
    if summary["predicted"]:
        found.append(Section("Predicted optimum", _proposal(search, summary["predicted"])))
    if solved:
        found += [
            Section("Design", _design(search, margins, best)),
            Section("Margins", _margins(search, margins)),
            Section("Mesh", _mesh(course, summary)),
        ]
    if solved and drawn:
        calls = search.solver.calls
        finer = np.array([REFINEMENT in call.question for call in calls], bool)
        found += [
            Section("Structure", _structure(course)),
            Section("Search", [plots.progress(search.designs, search.solved(calls), finer)]),
            Section("Predicted against solved", _predictions(search, summary)),
            Section("Sensitivities", _sensitivities(course, summary)),
        ]
    found += [Section("Failed solves", _failures(search)), Section("Study", _facts(summary))]
    return [section for section in found if section.blocks]


def _result(search: Search, margins: Margins, summary: dict[str, Any]) -> list[Block]:
    best = summary["best"]
    good = best["feasible"] and summary["converged"]
    blocks: list[Block] = [Text(verdict(search, summary), "good" if good else "warning")]
    if not best["outputs"] or best["source"] != "solver":
        return blocks
    check = next((c for c in search.hierarchy.checks if c.question == best["inputs"]), None)
    expected = check.predicted.values if check else {}
    errors = check.predicted.errors if check else {}
    values = {**best["inputs"], **best["outputs"]}
    rows: list[list[Any]] = []
    for name in dict.fromkeys([*search.goal.outputs, *best["outputs"]]):
        limits, margin = search.study.constraints.get(name), best["margins"].get(name)
        rows.append(
            [name, values[name], limits and limits.min, limits and limits.max]
            + ([None, ""] if margin is None else [100 * margin, "met" if margin >= 0 else "MISSED"])
            + [expected.get(name), errors.get(name) or None]
        )
    header = ["Output", "Solved", "Min", "Max", "Margin, %", "", "Predicted", "Its deviation"]
    caption = "A margin is a share of its limit, or 100 times the value if the limit is 0."
    blocks.append(Grid(header, rows, f"{caption} The prediction was made before the solve."))
    if margins.costs:
        objective = search.goal.objective
        costs = sorted(margins.costs.items(), key=lambda item: -item[1])[:MOST_ROWS]
        header = ["Limit on", f"What 1 % more costs in {objective}"]
        caption = (
            f"Predicted from the Lagrange multipliers: {objective} worsens by so much if the limit "
            "is 1 % tighter, and gains as much if it is eased. A limit of 0 moves by 0.01."
        )
        blocks.append(Grid(header, costs, caption))
    if best["notes"]:
        blocks.append(Grid(["The solver's notes", ""], [list(n) for n in best["notes"].items()]))
    return blocks


def _proposal(search: Search, design: dict[str, Any]) -> list[Block]:
    outputs = [
        [name, value, design["errors"].get(name), _percent(design["margins"].get(name))]
        for name, value in design["outputs"].items()
    ]
    inputs = [
        [name, design["inputs"][name], *v.bounds] for name, v in search.study.variables.items()
    ]
    return [
        Text(predicted(search, design), "warning"),
        Grid(["Output", "Predicted", "Its deviation", "Predicted margin, %"], outputs),
        Grid(["Variable", "Value", "Min", "Max"], inputs, "pending.csv has all digits."),
    ]


def _design(search: Search, margins: Margins, best: dict[str, Any]) -> list[Block]:
    least = margins.least_by_variable()
    outputs = list(dict.fromkeys(output for _, output in least))[:MOST_COLUMNS]
    rows: list[list[Any]] = [
        [name, best["inputs"][name], variable.unit, *variable.bounds]
        + [_qualified(least.get((name, output))) for output in outputs]
        + [margins.sized_by.get(name, "")]
        for name, variable in search.study.variables.items()
    ]
    header = ["Variable", "Value", "Unit", "Min", "Max", *(f"{o}, %" for o in outputs), "Sized by"]
    caption = "summary.json has all digits."
    if outputs:
        caption += (
            " A margin is the least of that variable's own parts; \N{ALMOST EQUAL TO} is predicted."
        )
    blocks: list[Block] = [Grid(header, rows, caption)]
    if search.settings.pictures:
        blocks.append(plots.design(search.designs.space, best["inputs"]))
    if search.study.rules:
        blocks.append(Grid(["Rule", "Met by the design"], list(search.study.rules.items())))
    return blocks


def _margins(search: Search, margins: Margins) -> list[Block]:
    if not any(entry.variable or entry.part for entry in margins.entries):
        return []
    blocks: list[Block] = []
    if search.settings.pictures and (least := margins.least_by_variable()):
        blocks.append(plots.margins(search.designs.space.names, least))
    worst = {(e.output, e.variable, e.part, e.case): e for e in reversed(margins.entries)}
    rows: list[list[Any]] = [
        [e.output, e.variable, e.part, e.case, e.value, 100 * e.margin, e.known]
        for e in sorted(worst.values(), key=lambda entry: entry.margin)[:MOST_ROWS]
    ]
    header = ["Output", "Variable", "Part", "Case", "Value", "Margin, %", ""]
    caption = f"The least margins. margins.csv has all {len(margins.entries):,} entries."
    return [*blocks, Grid(header, rows, caption)]


def _mesh(course: SearchCourse, summary: dict[str, Any]) -> list[Block]:
    if not course.mesh:
        return []
    answers, errors = course.mesh.answers, summary["mesh"]["errors"]
    blocks: list[Block] = [
        Text(mesh_line(summary), "plain" if course.mesh.converged else "warning")
    ]
    if errors:
        rows = [
            [
                name,
                *(answer.values.get(name) for answer in answers.values()),
                _percent(errors.get(name)),
            ]
            for name in course.search.goal.outputs
        ]
        header = ["Output", *(f"Refinement {refinement:.3g}" for refinement in answers)]
        caption = (
            "One design on each mesh, before it was corrected. The error is that of the worst "
            "critical part, by Richardson's extrapolation. Where it is positive, a converged mesh "
            "is expected to be worse, and the design keeps that much margin."
        )
        header[1] = "The study's mesh"
        blocks.append(Grid([*header, "Estimated error, %"], rows, caption))
    return blocks


def _structure(course: SearchCourse) -> list[Block]:
    calls, best = course.search.solver, best_call(course)
    folder = best and calls.folder_of(best.question)
    if not best or not folder:
        return []
    solver = on_its_mesh(calls.solver, best.question)[0]
    try:
        return list(solver.illustrate(folder)) if isinstance(solver, Illustrator) else []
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


def _sensitivities(course: SearchCourse, summary: dict[str, Any]) -> list[Block]:
    search, best = course.search, summary["best"]
    space, x = search.designs.space, search.designs.rows([best["inputs"]])
    slopes = None if summary["status"] == "paused" else _slopes(course, x[0])
    if slopes is None:
        return []
    y = np.array(search.goal.row(best["inputs"], Answer(best["outputs"])))
    sizes = np.where(x == 0, space.upper - space.lower, x)
    with np.errstate(all="ignore"):
        return [plots.sensitivities(search.designs, slopes * np.abs(sizes.T / y))]


def _slopes(course: SearchCourse, x: Floats) -> Floats | None:
    """(variables, outputs): of the local laws' worst entries, or else of a fitted model."""
    space = course.search.designs.space
    with np.errstate(all="ignore"):
        if course.local:
            surrogate = course.local.surrogate
            if surrogate.centre is None or surrogate.guessing:
                return None
            blocks = sorted(surrogate.blocks, key=lambda block: block.laws.excess.max())
            worst = {b.output: b.laws.slopes[b.laws.excess.argmax()] for b in blocks}
            rows = np.array([worst[name] for name in course.search.goal.outputs])
            return np.asarray(rows / surrogate.chart.rates(surrogate.centre)).T
        if (model := course.search.final_model(x)) is None:
            return None
        nudges = NUDGE * np.diag(space.upper - space.lower)
        above, below = (np.clip(x + s * nudges, space.lower, space.upper) for s in (1, -1))
        rise = model(above)[0] - model(below)[0]
        return np.asarray(rise / np.diag(above - below)[:, None])


def _failures(search: Search) -> list[Block]:
    rows = [
        [_spelled(call.question), call.answer.reason]
        for call in search.solver.calls
        if call.answer and not call.answer.ok
    ]
    caption = f"{len(rows)} failed. They steer the search and are not fitted. calls.csv has all."
    return [Grid(["Design", "Reason"], rows[:MOST_ROWS], caption)] if rows else []


def _facts(summary: dict[str, Any]) -> list[Block]:
    keys = (
        "solver",
        "method",
        "surrogate",
        "optimizer",
        "policy",
        "seed",
        "budget",
        "solver_calls",
    )
    counts = [key for key in ("reused_calls", "guide_calls", "surrogate_answers") if summary[key]]
    rows = [[key.replace("_", " ").capitalize(), str(summary[key])] for key in (*keys, *counts)]
    return [Grid(["", ""], rows)]


def _spelled(question: Any) -> str:
    return ", ".join(f"{name} = {value:.4g}" for name, value in question.items())


def _percent(share: float | None) -> float | None:
    return None if share is None else 100 * share


def _qualified(entry: Margin | None) -> str:
    signs = {"at most": "\N{LESS-THAN OR EQUAL TO} ", "predicted": "\N{ALMOST EQUAL TO} "}
    return signs.get(entry.known, "") + shown(round(100 * entry.margin, 1)) if entry else ""
