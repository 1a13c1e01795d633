"""A sizing study's result: as `summary.json`, and as a few lines of text."""

from dataclasses import asdict
from typing import Any

import numpy as np

from ...data.answer import Answer, Values
from ...design.goal import Goal
from ...learning.tables.scoring import Score, scores
from ...report.page import shown
from .search import Search


def summarise(search: Search, *, paused: bool) -> dict[str, Any]:
    """Return what is the same however often the study was interrupted: no times, no paths."""
    study, solver, checks = search.study, search.solver, search.hierarchy.checks
    solved = search.solved(solver.calls)
    converged = not paused and bool(search.complete or solver.remaining)
    return {
        "job": "sizing",
        "status": "paused" if paused else "finished" if converged else "out_of_budget",
        "converged": converged,
        "best": _best(search),
        "solver_calls": solver.spent,
        "budget": solver.budget,
        "reused_calls": sum(call.purpose != solver.purpose for call in solver.inherited),
        "set_aside_calls": len(solver.ledger.calls(solver.identity, set_aside=True)),
        "failed_calls": int((~solved.ok).sum()),
        "guide_calls": search.guide.spent if search.guide else 0,
        "surrogate_answers": search.hierarchy.predicted,
        "disagreements": sum(bool(check.disagreement) for check in checks),
        "tolerances": {name: c.slack for name, c in study.constraints.items() if c.slack},
        "holdout": {name: asdict(score) for name, score in holdout_scores(search).items()},
        "solver": study.solver.plugin,
        "surrogate": study.surrogate.plugin,
        "optimizer": study.optimizer.plugin,
        "policy": study.search.policy,
        "seed": search.seed,
    }


def judged(goal: Goal, question: Values, answer: Answer) -> dict[str, Any]:
    """Return each constraint's margin, as a fraction of its limit, and whether all are met."""
    y = np.array([goal.row(question, answer)])
    margins: dict[str, float] = {}
    for limit, margin in zip(goal.limits, goal.margins(y)[0].tolist(), strict=True):
        if np.isfinite(margin):
            margins[limit.output] = min(margin, margins.get(limit.output, margin))
    met = all(margin >= 0 for margin in margins.values())
    return {"margins": margins, "feasible": bool(met and np.isfinite(y).all())}


def _best(search: Search) -> dict[str, Any]:
    """The best design that this solver has solved. A predicted one is never a candidate."""
    best, space = search.best_call(search.solver.calls), search.designs.space
    inputs = {name: best.question[name] for name in space.names} if best else {}
    answer = (best and best.answer) or Answer({})
    result = {
        "inputs": inputs,
        "outputs": dict(answer.values),
        **judged(search.designs.goal, inputs, answer),
        "source": "solver",
        "notes": dict(answer.notes),
    }
    if best and best.key in search.solver.unconfirmed:
        result |= {"feasible": False, "unconfirmed": True}
    return result


def holdout_scores(search: Search) -> dict[str, Score]:
    held = [check for check in search.hierarchy.checks if check.reason == "held out"]
    questions, predictions = [c.question for c in held], [c.predicted for c in held]
    solved = search.designs.outputs(questions, [check.solved for check in held])
    mean, deviation = (
        search.designs.outputs(questions, predictions),
        search.designs.deviations(predictions),
    )
    whole = np.isfinite(solved).all(axis=1)
    found = scores(solved[whole], mean[whole], deviation[whole]) if whole.any() else []
    return dict(zip(search.goal.outputs, found, strict=False))


def verdict(search: Search, summary: dict[str, Any]) -> str:
    best, objective = summary["best"], search.goal.objective
    calls = f"{summary['solver_calls']} of {summary['budget']} solver calls"
    if not best["outputs"]:
        failures = [call.answer.reason for call in search.solver.calls if call.answer]
        cause = next((f" The first failure: {reason}" for reason in failures if reason), "")
        return f"No design has been solved, after {calls}.{cause}"
    value = shown({**best["inputs"], **best["outputs"]}[objective])
    if best.get("unconfirmed"):
        return f"An earlier run reached {objective} = {value}, which is yet to be solved again."
    if missing := missed(search.designs.goal, best["margins"]):
        return (
            f"Infeasible: no solved design meets every constraint, after {calls}. The nearest has "
            f"{objective} = {value} and misses {missing}."
        )
    within = "".join(f", {name} within {t:.3g}" for name, t in summary["tolerances"].items())
    found = f"{objective} = {value}, solved and feasible{within}, after {calls}."
    if summary["status"] == "out_of_budget":
        return f"Not converged: the budget ran out. Best design so far: {found}"
    return f"Best design{'' if summary['converged'] else ' so far'}: {found}"


def missed(goal: Goal, margins: dict[str, float]) -> str:
    """Say how far each limit is missed: as a share of it or, if it is 0, in the output's unit."""
    at_zero = {limit.output for limit in goal.limits if not limit.value}
    return ", ".join(
        f"{name} by {-margin:.3g}"
        if name in at_zero
        else f"{name} by {shown(float(f'{-100 * margin:.3g}'))} %"
        for name, margin in margins.items()
        if margin < 0
    )


def headlines(search: Search, summary: dict[str, Any]) -> list[str]:
    best = summary["best"]
    lines = [verdict(search, summary)]
    for part in ("inputs", "outputs"):
        if best[part]:
            lines.append("  " + ", ".join(f"{k} = {shown(v)}" for k, v in best[part].items()))
    if summary["set_aside_calls"]:
        lines.append(
            f"{summary['set_aside_calls']} calls are no longer used; set-aside.csv has them."
        )
    if summary["failed_calls"] and best["outputs"]:
        lines.append(f"{summary['failed_calls']} solves failed; calls.csv gives the reasons.")
    if search.settings.policy == "verify" and summary["disagreements"]:
        lines.append(f"The surrogate disagrees with {summary['disagreements']} solved designs.")
    spent = summary["status"] != "paused" and not search.solver.remaining
    if spent and best["outputs"] and not (summary["converged"] and best["feasible"]):
        lines.append("Raise search.budget and run again to go on from here.")
    return lines
