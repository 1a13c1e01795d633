"""Tables that leave and enter a study: its calls, its pending cases, and their results."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from ..base.errors import InputError
from ..data.answer import Answer
from ..data.table import Table
from ..io.columns import find
from ..io.frames import naming, write_csv
from ..io.loading import read_table
from ..io.writing import RESULT
from ..plugin.registry import Registry
from ..studies.sizing.designs import Designs
from ..studies.sizing.record import Record
from ..studies.sizing.search import Search
from ..studies.sizing.start import has, numbers
from .folder import claim_folder
from .ledger import Call, Ledger

PENDING = "pending.csv"
CASE, FAILED = "case", "failed"
NO = {
    "",
    "0",
    "0.0",
    "-",
    "n",
    "no",
    "false",
    "none",
    "ok",
    "pass",
    "passed",
    "nein",
    "non",
    "falsch",
}
YES = {"1", "1.0", "x", "y", "yes", "true", "fail", "failed", "error", "ja", "oui", "wahr"}
SAME_INPUT = 1e-3  # a spreadsheet may have saved only the digits that it showed


def write_calls(folder: Path, search: Search) -> None:
    """Write every call to the study's solver, with its outputs or the reason why it failed."""
    names, solver = search.designs.space.names, search.solver
    _write_calls(folder / "calls.csv", names, solver.calls)
    if old := solver.desk.ledger.calls(solver.identity, set_aside=True):
        _write_calls(folder / "set-aside.csv", names, old)


def _write_calls(path: Path, names: Sequence[str], calls: Sequence[Call]) -> None:
    answers = [call.answer or Answer({}) for call in calls]
    outputs = list({name: None for a in answers for name in a.values if name not in names})
    rows = [
        [
            *(call.question[name] for name in names),
            *(answer.values.get(name, "") for name in outputs),
            *(answer.status, answer.reason, call.folder),
        ]
        for call, answer in zip(calls, answers, strict=True)
    ]
    own = [_apart(name, [*names, *outputs]) for name in ("status", "reason", "folder")]
    _write(path, [*names, *outputs, *own], rows)


def write_pending(folder: Path, designs: Designs, pending: Sequence[Call]) -> None:
    """Write the cases to be solved elsewhere, unless that would wipe results not yet imported."""
    names, path = designs.space.names, folder / PENDING
    if not pending:
        return
    if path.exists() and all(_case(call).encode() in path.read_bytes() for call in pending):
        return
    if path.exists():
        others = (folder / f"pending-{number}.csv" for number in count(1))
        path.rename(next(kept for kept in others if not kept.exists()))
    outputs = [name for name in designs.goal.outputs if name not in names]
    blanks = [""] * (len(outputs) + 1)
    rows = [[_case(call), *(call.question[name] for name in names), *blanks] for call in pending]
    case, failed = (_apart(name, [*names, *outputs]) for name in (CASE, FAILED))
    _write(path, [case, *names, *outputs, failed], rows)


def import_results(
    folder: str | Path, table: str | Path, *, registry: Registry | None = None
) -> int:
    """Enter the results of exported cases in the study's ledger, and return how many were new.

    `table` has the `case` column of ``pending.csv`` and a column for each output. A row without
    results stays pending, unless its `failed` column gives a reason. A row with other results than
    before corrects them. One bad row stops all.
    """
    folder, path = Path(folder), Path(table)
    tables = Record.read(folder)[0].tables
    objective = tables["objective"].get("minimize") or tables["objective"]["maximize"]
    wanted = dict.fromkeys([objective, *tables.get("constraints", ())])
    outputs = [name for name in wanted if name not in tables["variables"]]
    given = read_table(path, registry=registry)
    with claim_folder(folder, {}), Ledger(folder) as ledger:
        calls = {_case(call): call for call in ledger.calls()}
        with naming(path):
            new = _answered(calls, given, list(tables["variables"]), outputs)
        ledger.set_aside(call for call in new if calls[_case(call)].answer)
        for call in new:
            ledger.record(call)
    return len(new)


def _answered(
    calls: dict[str, Call], table: Table, variables: Sequence[str], outputs: Sequence[str]
) -> list[Call]:
    """Return the calls to which the table gives a new answer."""
    case_column, failed = (_apart(name, [*variables, *outputs]) for name in (CASE, FAILED))
    cases = [str(case).strip().lower() for case in table.frame[find(table, case_column)]]
    if unknown := [case for case in cases if case not in calls]:
        raise InputError(f"{unknown[0]!r} is not a case of this study. Check both paths.")
    inputs = [name for name in variables if has(table, name)]
    rows = numbers(table, [*outputs, *inputs]).tolist()
    reasons = [""] * len(cases)
    if has(table, failed):
        reasons = table.frame[find(table, failed)].astype("string").fillna("").str.strip()
    answers: dict[str, Answer] = {}
    for case, row, reason in zip(cases, rows, reasons, strict=True):
        asked = [calls[case].question[name] for name in inputs]
        if not np.allclose(row[len(outputs) :], asked, rtol=SAME_INPUT, atol=0):
            raise InputError(f"case {case} has other inputs than were exported. Restore them.")
        answer = _answer(dict(zip(outputs, row, strict=False)), reason, f"case {case}")
        if answer and answers.setdefault(case, answer) != answer:
            raise InputError(f"case {case} has two rows with different results. Delete one.")
    return [
        replace(calls[case], answer=answer, row=0)
        for case, answer in answers.items()
        if answer != calls[case].answer
    ]


def _answer(values: dict[str, float], reason: str, where: str) -> Answer | None:
    empty = [name for name, value in values.items() if not np.isfinite(value)]
    if reason.casefold() not in NO:
        if empty or reason.casefold() in YES:
            return Answer({}, status="failed", reason=reason)
        raise InputError(
            f"{where} has all its results, and {reason!r} under `failed`. Empty that cell if the "
            "results are good, and otherwise empty the results."
        )
    if empty and len(empty) < len(values):
        raise InputError(
            f"{where} has no number for {empty[0]!r}. Fill it in, or give a reason under `failed`."
        )
    return None if empty else Answer(values)


def _apart(column: str, taken: Sequence[str]) -> str:
    """Name one of aeroloop's own columns so that it is not one of the study's."""
    return f"aeroloop_{column}" if column in map(str.casefold, taken) else column


def _case(call: Call) -> str:
    return f"c{call.key[:12]}"  # with a letter first, no spreadsheet takes it for a number


def _write(path: Path, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    write_csv(path, RESULT, pd.DataFrame(rows, columns=header, dtype=object))
