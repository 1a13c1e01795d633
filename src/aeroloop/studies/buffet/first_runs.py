"""The solver's first runs, which train and test the ROM: solved here, or exported."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ...base.arrays import Floats
from ...base.hashing import digest
from ...data.run import Run
from ...execution.calls import PausedError, SolverCalls
from ...io.frames import write_csv
from ...io.writing import RESULT
from ...learning.fields.scoring import GIVEN
from .inputs import Inputs
from .plan import after


def first_runs(
    inputs: Inputs, solver: SolverCalls
) -> tuple[Run, list[Run], list[Run], dict[str, str]]:
    """Solve the excitation and the named motions together.

    Returns the lead-in at rest, the training runs, the tests, and why any motion has no answer.
    """
    wing, plan = inputs.wing, inputs.plan
    motions = {name: _from_rest(inputs, q) for name, q in plan.motions.items()}
    first = _from_rest(inputs, plan.excitation)
    head, *answers = solver.answer([{"q": q} for q in (first, *motions.values())])
    if not head.ok:
        solver.ledger.set_aside(list(solver.asked.values())[:1])
        raise PausedError(
            f"The solver failed on the training run: {head.reason} Mend its set-up, or "
            "lower `amplitude` in [excitation]."
        )
    excited = wing.run("excitation", first, head.values["cp"], inputs.synthetic)
    tests, unsolved = [], {}
    for (name, q), answer in zip(motions.items(), answers, strict=True):
        if answer.ok:
            tests.append(wing.run(name, q, answer.values["cp"], inputs.synthetic))
        else:
            unsolved[name] = answer.reason
    return excited.excerpt(0, GIVEN), [excited] * (plan.excitation is not None), tests, unsolved


def _from_rest(inputs: Inputs, motion: Floats | None) -> Floats:
    rest = np.zeros((GIVEN, inputs.wing.domain.mode_count))
    return rest if motion is None else after(rest, motion)


def export_motions(inputs: Inputs, folder: Path) -> None:
    """Write each motion as a table, and pause."""
    plan = inputs.plan
    motions = {} if plan.excitation is None else {"excitation": plan.excitation}
    motions |= {f"test-{file_stem(name)}": q for name, q in plan.motions.items()}
    for case, q in plan.sweep.items():
        motions[f"sweep-mode{case.mode + 1}-k{case.frequency!r}-a{case.amplitude!r}"] = q
    for name, motion in motions.items():
        frame = pd.DataFrame(_from_rest(inputs, motion)).rename(columns=lambda mode: f"q{mode + 1}")
        frame.insert(0, "time", inputs.wing.domain.step * (frame.index + 1))
        write_csv(folder / f"{name}.csv", RESULT, frame)
    raise PausedError(
        f"{len(motions)} motions are in {folder}. Solve those that you need, list each output with "
        "its motion under [data] in place of [solver], and give that study an --out of its own."
    )


def file_stem(name: str) -> str:
    plain = re.sub(r"[^\w-]", "_", name)[:80]
    return plain if plain == name else f"{plain}-{digest(name)[:6]}"
