"""Tables that leave and enter a study: its calls, its pending cases, and their results."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..answer import Answer
from ..data.table import Table
from ..errors import InputError
from ..files.loading import read_table
from ..folder import claim_folder
from ..loop.ledger import Call, Ledger
from ..registry import Registry
from ..tabular.columns import find
from ..tabular.tables import naming, write_csv
from .designs import Designs
from .record import Record
from .search import Search
from .start import has, numbers

PENDING = "pending.csv"
CASE, FAILED = "case", "failed"
SAME_INPUT = 1e-3  # a spreadsheet may have saved only the digits that it showed


def write_calls(folder: Path, search: Search) -> None:
    """Write every call to the study's solver, with its outputs or the reason why it failed."""
    names, calls = search.designs.space.names, search.solver.calls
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
    _write(folder / "calls.csv", [*names, *outputs, "status", "reason", "folder"], rows)


def write_pending(folder: Path, designs: Designs, pending: Sequence[Call]) -> None:
    """Write the cases to be solved elsewhere, unless that would wipe results not yet imported."""
    names, path = designs.space.names, folder / PENDING
    if not pending:
        return
    if path.exists() and all(_case(call).encode() in path.read_bytes() for call in pending):
        return
    if path.exists():
        kept = len(list(folder.glob("pending-*.csv")))
        path.rename(folder / f"pending-{kept + 1}.csv")
    outputs = [name for name in designs.goal.outputs if name not in names]
    blanks = [""] * (len(outputs) + 1)
    rows = [[_case(call), *(call.question[name] for name in names), *blanks] for call in pending]
    _write(path, [CASE, *names, *outputs, FAILED], rows)


def import_results(
    folder: str | Path, table: str | Path, *, registry: Registry | None = None
) -> int:
    """Enter the results of exported cases in the study's ledger, and return how many were new.

    `table` has the `case` column of ``pending.csv`` and a column for each output. A row without
    results stays pending, unless its `failed` column gives a reason. One bad row stops all.
    """
    folder, path = Path(folder), Path(table)
    tables = Record.read(folder)[0].tables
    objective = tables["objective"].get("minimize") or tables["objective"]["maximize"]
    wanted = dict.fromkeys([objective, *tables.get("constraints", ())])
    outputs = [name for name in wanted if name not in tables["variables"]]
    given = read_table(path, registry=registry)
    with claim_folder(folder, {}), Ledger(folder) as ledger:
        with naming(path):
            new = _answered({_case(call): call for call in ledger.calls()}, given, outputs)
        for call in new:
            ledger.record(call)
    return len(new)


def _answered(calls: dict[str, Call], table: Table, outputs: Sequence[str]) -> list[Call]:
    """Return the pending calls that the table answers."""
    cases = [str(case).strip().lower() for case in table.frame[find(table, CASE)]]
    if unknown := [case for case in cases if case not in calls]:
        raise InputError(f"{unknown[0]!r} is not a case of this study. Check both paths.")
    inputs = [name for case in cases[:1] for name in calls[case].question if has(table, name)]
    rows = numbers(table, [*outputs, *inputs]).tolist()
    reasons = [""] * len(cases)
    if has(table, FAILED):
        reasons = table.frame[find(table, FAILED)].astype("string").fillna("").str.strip()
    new = []
    for case, row, reason in zip(cases, rows, reasons, strict=True):
        call = calls[case]
        asked = [call.question[name] for name in inputs]
        if not np.allclose(row[len(outputs) :], asked, rtol=SAME_INPUT, atol=0):
            raise InputError(f"case {case} has other inputs than were exported. Restore them.")
        answer = _answer(dict(zip(outputs, row, strict=False)), reason, f"case {case}")
        if answer and call.answer is None:
            calls[case] = replace(call, answer=answer)
            new.append(calls[case])
        elif answer and call.answer and answer.values != call.answer.values:
            raise InputError(f"case {case} already has other results. Delete the row.")
    return new


def _answer(values: dict[str, float], reason: str, where: str) -> Answer | None:
    if reason.casefold() not in ("", "0", "0.0", "no", "false"):
        return Answer({}, status="failed", reason=reason)
    empty = [name for name, value in values.items() if not np.isfinite(value)]
    if empty and len(empty) < len(values):
        raise InputError(
            f"{where} has no number for {empty[0]!r}. Fill it in, or give a reason under `failed`."
        )
    return None if empty else Answer(values)


def _case(call: Call) -> str:
    return f"c{call.key[:12]}"  # with a letter first, no spreadsheet takes it for a number


def _write(path: Path, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    write_csv(path, "table of calls", pd.DataFrame(rows, columns=header, dtype=object))
