"""A sizing study's result, as `summary.json`."""

from dataclasses import asdict
from typing import Any

import numpy as np

from ...data.answer import Answer, Values
from ...design.goal import Goal
from ...execution.ledger import Call
from ...learning.tables.coverage import Coverage
from ...learning.tables.scoring import Score, scores
from ...report.page import shown
from .course import SearchCourse
from .margins import Margins
from .mesh import MeshCheck
from .search import Search, on_mesh


def summarise(course: SearchCourse, margins: Margins, *, paused: bool) -> dict[str, Any]:
    """Return what is the same however often the study was interrupted: no times, no paths."""
    search, local = course.search, course.method != "black_box"
    study, solver, checks = search.study, search.solver, search.hierarchy.checks
    converged = not paused and course.settled
    spent = not converged and (course.exhausted or not solver.remaining)
    return {
        "job": "sizing",
        "status": "paused" if paused else "out_of_budget" if spent else "finished",
        "converged": converged,
        "best": _best(course),
        "predicted": None if study.solver else _predicted(search),
        "mesh": course.mesh and _mesh(course.mesh),
        "sized_by": margins.sized_by,
        "limit_costs": margins.costs,
        "solver_calls": solver.spent,
        "budget": solver.budget,
        "reused_calls": sum(call.purpose != solver.purpose for call in solver.inherited),
        "set_aside_calls": len(solver.ledger.calls(solver.identity, set_aside=True)),
        "failed_calls": int((~search.solved(solver.calls).ok).sum()),
        "guide_calls": search.guide.spent if search.guide else 0,
        "surrogate_answers": search.hierarchy.predicted,
        "disagreements": sum(bool(check.disagreement) for check in checks),
        "tolerances": {name: c.slack for name, c in study.constraints.items() if c.slack},
        "holdout": {name: asdict(score) for name, score in holdout_scores(search).items()},
        "solver": solver.factory.name,
        "method": course.method,
        "surrogate": "power_laws" if local else study.surrogate.plugin,
        "optimizer": "slsqp" if local else study.optimizer.plugin,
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


def best_call(course: SearchCourse) -> Call | None:
    """The best design that this solver has solved, on the finest mesh that it has used."""
    search, mesh = course.search, course.mesh
    calls = on_mesh(search.solver.own, mesh.refinement if mesh else 1)
    return search.best_call(calls, mesh.goal if mesh else None)


def _best(course: SearchCourse) -> dict[str, Any]:
    """A predicted design is a candidate only in a study with no solver, until one is imported."""
    search, mesh, best = course.search, course.mesh, best_call(course)
    if not best and not search.study.solver and (predicted := _predicted(search)):
        return predicted
    inputs = {name: best.question[name] for name in search.designs.space.names} if best else {}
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
    if mesh and not (mesh.refinement > 1 and judged(mesh.goal, inputs, answer)["feasible"]):
        result["feasible"] = False
    return result


def _predicted(search: Search) -> dict[str, Any] | None:
    """The design that waits to be solved. Only a solved one is ever called feasible."""
    if not search.proposal:
        return None
    (question, answer), designs = search.proposal, search.designs
    x, known = (
        designs.rows([question]),
        np.vstack([search.learner.table.x, search.learner.solved.x]),
    )
    outside = ((x < known.min(axis=0)) | (x > known.max(axis=0))).any()
    return {
        "inputs": dict(question),
        "outputs": dict(answer.values),
        "errors": dict(answer.errors),
        **judged(designs.goal, question, answer),
        "feasible": False,
        "extrapolated": bool(outside or any(rows[0] for _, rows in Coverage(known).beyond(x))),
        "source": "surrogate",
        "notes": {},
    }


def _mesh(mesh: MeshCheck) -> dict[str, Any]:
    errors: dict[str, float] = {}
    if mesh.refinement > 1:
        for limit, error in zip(mesh.goal.limits, mesh.errors.tolist(), strict=True):
            errors[limit.output] = max(error, errors.get(limit.output, error))
    facts = {"refinement": mesh.refinement, "converged": mesh.converged, "errors": errors}
    return facts | ({"fault": mesh.fault} if mesh.fault else {})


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
