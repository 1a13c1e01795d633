"""A joined study's result, as `summary.json`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .cycle import Cycle


def summarise(
    cycles: Sequence[Cycle],
    compared: tuple[Cycle, Cycle] | None,
    fault: str,
    no_thinner: bool,
    root: Path,
) -> dict[str, Any]:
    last = cycles[-1]
    sized, flow = last.sizing.summary, last.buffet.summary if last.buffet else {}
    best: dict[str, Any] = {**last.best, "feasible": not fault}
    if "files" in best:
        best["files"] = [_within(root, last.sizing.folder / name) for name in best["files"]]
    extra = compared[:1] if compared and compared[0] is not compared[1] else ()
    sizings = [cycle.sizing.summary for cycle in (*cycles, *extra)]
    doubts = [doubt for response in last.responses for doubt in response["doubts"]]
    cases = last.earlier and last.earlier.loads_file
    return {
        "job": "buffet_sizing",
        "status": "out_of_budget" if "cycles.most" in fault else sized["status"],
        "converged": not fault and sized["converged"],
        "fault": fault or None,
        "best": best,
        "cycles": [cycle.summary(root) for cycle in cycles],
        "buffet_adds": compared and _added(*compared),
        "buffet_loads": {
            "source": last.earlier and last.earlier.source,
            "confirmed": last.source == "solver" and not fault,
            "file": cases and _within(root, cases),
            "doubts": list(dict.fromkeys(doubts)),
        },
        "no_thinner": no_thinner,
        "solver_calls": sum(each["solver_calls"] for each in sizings),
        **{key: sized[key] for key in ("solver", "sized_by", "mesh")},
        **{key: flow.get(key) for key in ("flow", "modes", "responses", "synthetic")},
    }


def _added(bare: Cycle, loaded: Cycle) -> dict[str, Any]:
    """By name, for the objective and then each variable."""
    before, after = ({c.objective_name: c.objective, **c.best["inputs"]} for c in (bare, loaded))
    return {
        name: {"without": before[name], "with": x, "added": x - before[name]}
        for name, x in after.items()
    }


def _within(root: Path, path: Path) -> str:
    return path.absolute().relative_to(root.absolute()).as_posix()
