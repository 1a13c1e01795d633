"""A joined study's result, as `summary.json`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .cycle import Cycle


def summarise(cycles: Sequence[Cycle], fault: str, no_thinner: bool, root: Path) -> dict[str, Any]:
    first, last = cycles[0], cycles[-1]
    sized, flow = last.sizing.summary, last.buffet.summary if last.buffet else {}
    best: dict[str, Any] = {**last.best, "feasible": not fault}
    if "files" in best:
        best["files"] = [_within(root, last.sizing.folder / name) for name in best["files"]]
    before = first.best["inputs"]
    doubts = [doubt for response in last.responses for doubt in response["doubts"]]
    cases = last.earlier and last.earlier.loads_file
    return {
        "job": "buffet_sizing",
        "status": "out_of_budget" if "cycles.most" in fault else sized["status"],
        "converged": not fault and sized["converged"],
        "fault": fault or None,
        "best": best,
        "cycles": [cycle.summary(root) for cycle in cycles],
        "without_buffet": first.best,
        "buffet_adds": {
            "objective": last.objective - first.objective,
            "inputs": {name: x - before[name] for name, x in best["inputs"].items()},
        },
        "buffet_loads": {
            "source": last.earlier and last.earlier.source,
            "confirmed": last.source == "solver" and not fault,
            "file": cases and _within(root, cases),
            "doubts": list(dict.fromkeys(doubts)),
        },
        "no_thinner": no_thinner,
        "solver_calls": sum(cycle.sizing.summary["solver_calls"] for cycle in cycles),
        **{key: sized[key] for key in ("solver", "sized_by", "mesh")},
        **{key: flow.get(key) for key in ("flow", "modes", "responses", "synthetic")},
    }


def _within(root: Path, path: Path) -> str:
    return path.absolute().relative_to(root.absolute()).as_posix()
