"""The files that a buffet study leaves: its results, or the motions to be solved elsewhere."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from ...data.run import Run, Snapshots
from ...io.frames import write_csv
from ...io.paraview import write_series
from ...io.run_file import write_run
from ...io.storage import digest, write_json
from ...io.writing import RESULT, atomic
from ...learning.fields.scoring import GIVEN
from ...report.page import write_page
from .plan import Plan, after
from .report import sections
from .summary import Findings


def publish(findings: Findings, folder: Path, title: str) -> None:
    with atomic(folder / "model.h5", RESULT) as scratch:
        findings.rom.save(scratch)
    for trial in findings.trials:
        _write_prediction(folder, trial.forecast, {"cp_solver": trial.run.cp})
    for run, _ in findings.forecasts:
        _write_prediction(folder, run, {})
    write_page(folder / "report.html", title, sections(findings))
    write_json(folder / "summary.json", RESULT, findings.summary)


def write_motions(plan: Plan, step: float, folder: Path) -> int:
    """Write each motion as a table, with its lead-in at rest. Return how many there are."""
    motions = {} if plan.excitation is None else {"excitation": plan.excitation}
    motions |= {f"test-{_stem(name)}": q for name, q in plan.motions.items()}
    for case, q in plan.sweep.items():
        motions[f"sweep-mode{case.mode + 1}-k{case.frequency!r}-a{case.amplitude!r}"] = q
    for name, motion in motions.items():
        q = after(np.zeros((GIVEN, motion.shape[1])), motion)
        amplitudes = {f"q{mode}": column for mode, column in enumerate(q.T, 1)}
        time = step * np.arange(1, len(q) + 1)
        write_csv(folder / f"{name}.csv", RESULT, pd.DataFrame({"time": time, **amplitudes}))
    return len(motions)


def _write_prediction(folder: Path, run: Run, beside: Mapping[str, Snapshots]) -> None:
    write_run(folder / "predictions" / f"{_stem(run.name)}.h5", run)
    write_series(folder / "paraview" / f"{_stem(run.name)}.pvd", run, beside)


def _stem(name: str) -> str:
    plain = re.sub(r"[^\w-]", "_", name)[:80]
    return plain if plain == name else f"{plain}-{digest(name)[:6]}"
