"""A sizing study's result, in a few lines of text."""

from pathlib import Path
from typing import Any

from ...report.page import shown
from .search import Search
from .summary import missed

MOST_NAMES = 24


def verdict(search: Search, summary: dict[str, Any]) -> str:
    best, mesh = summary["best"], summary["mesh"]
    calls = f"{summary['solver_calls']} of {summary['budget']} solver calls"
    if not best["outputs"]:
        failures = [call.answer.reason for call in search.solver.calls if call.answer]
        cause = next((f" The first failure: {reason}" for reason in failures if reason), "")
        return f"No design has been solved, after {calls}.{cause}"
    if best["source"] != "solver":
        return predicted(search, best)
    reached = _objective(search, best)
    if best.get("unconfirmed"):
        return f"An earlier run reached {reached}, which is yet to be solved again."
    if missing := missed(search.designs.goal, best["margins"]):
        return (
            f"Infeasible: no solved design meets every constraint, after {calls}. The nearest has "
            f"{reached} and misses {missing}{' on a finer mesh' * _refined(summary)}."
        )
    if mesh and not best["feasible"]:
        lack = (
            "by less than that mesh's estimated error"
            if _refined(summary)
            else "but has not been solved on a finer one"
        )
        return (
            f"Not shown to be feasible, after {calls}: the design with {reached} meets the "
            f"constraints on its mesh, {lack}."
        )
    within = "".join(f", {name} within {t:.3g}" for name, t in summary["tolerances"].items())
    finer = " on a finer mesh" * _refined(summary)
    found = f"{reached}, solved and feasible{finer}{within}, after {calls}."
    if summary["converged"] or summary["status"] == "paused":
        return f"Best design{'' if summary['converged'] else ' so far'}: {found}"
    cause = "the budget ran out" if summary["status"] == "out_of_budget" else "the search stalled"
    return f"Not converged: {cause}. Best design so far: {found}"


def predicted(search: Search, design: dict[str, Any]) -> str:
    missing = missed(search.designs.goal, design["margins"])
    return (
        f"Predicted optimum, not solved: {_objective(search, design)}."
        + (f" It is predicted to miss {missing}." if missing else "")
        + " It lies outside what the table covers." * bool(design["extrapolated"])
    )


def mesh_line(summary: dict[str, Any]) -> str:
    mesh = summary["mesh"]
    fault = f" A finer mesh could not be solved: {mesh['fault']}" if "fault" in mesh else ""
    if not _refined(summary):
        return f"The discretisation error is not known.{fault}"
    errors = ", ".join(f"{name} {100 * abs(e):.2f} %" for name, e in mesh["errors"].items())
    return (
        f"Mesh: at least {mesh['refinement']:.3g} times as fine. Estimated discretisation error: "
        f"{errors or 'there is no limit to have one'}."
        + " That is not converged; look for a singular point, such as a sharp corner or a clamp."
        * (not mesh["converged"] and not fault and summary["status"] == "finished")
        + fault
    )


def headlines(search: Search, summary: dict[str, Any], folder: Path) -> list[str]:
    best, following = summary["best"], summary["predicted"]
    lines = [verdict(search, summary), *_listed(best)]
    if following and best["source"] == "solver":
        lines += [predicted(search, following), *_listed(following)]
    if summary["mesh"] and (_refined(summary) or "fault" in summary["mesh"]):
        lines.append(mesh_line(summary))
    if files := best.get("files"):
        lines.append(
            f"Sized model{'' if best['feasible'] else ', NOT feasible'}: {folder / files[0]}"
        )
    if summary["set_aside_calls"]:
        lines.append(
            f"{summary['set_aside_calls']} calls are no longer used; set-aside.csv has them."
        )
    if summary["failed_calls"] and best["outputs"]:
        lines.append(f"{summary['failed_calls']} solves failed; calls.csv gives the reasons.")
    if search.settings.policy == "verify" and summary["disagreements"]:
        lines.append(f"The surrogate disagrees with {summary['disagreements']} solved designs.")
    spent = summary["status"] == "out_of_budget" or not (
        best["feasible"] or search.solver.remaining
    )
    if spent and best["outputs"] and summary["status"] != "paused":
        lines.append("Raise search.budget and run again to go on from here.")
    return lines


def _refined(summary: dict[str, Any]) -> bool:
    return bool(summary["mesh"] and summary["mesh"]["refinement"] > 1)


def _objective(search: Search, design: dict[str, Any]) -> str:
    name = search.goal.objective
    return f"{name} = {shown({**design['inputs'], **design['outputs']}[name])}"


def _listed(design: dict[str, Any]) -> list[str]:
    lines = []
    for part in ("inputs", "outputs"):
        words = [f"{name} = {shown(value)}" for name, value in design[part].items()]
        if len(words) > MOST_NAMES:
            words[MOST_NAMES // 2 :] = [f"and {len(words) - MOST_NAMES // 2} more in the report"]
        label = "predicted: " * (part == "outputs" and design["source"] != "solver")
        lines += [f"  {label}{', '.join(words)}"] if words else []
    return lines
