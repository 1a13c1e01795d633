"""Tables that leave and enter a study: its calls, its pending cases, and their results."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from ..base.errors import InputError
from ..data.answer import Answer
from ..data.table import Table
from ..io.columns import find, has, numbers
from ..io.frames import naming, write_csv
from ..io.loading import read_table
from ..io.writing import RESULT
from ..plugin.registry import Registry
from ..plugin.settings import nested
from .calls import SolverCalls
from .folder import claim_folder
from .ledger import FILE, Call, Ledger

PENDING = "pending.csv"
EXPORTS = "exports"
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


def write_calls(folder: Path, solver: SolverCalls) -> None:
    """Write every call to a solver of designs, with its outputs or the reason why it failed."""
    old = solver.ledger.calls(solver.identity, set_aside=True)
    for name, calls in {"calls.csv": solver.calls, "set-aside.csv": old}.items():
        if calls and not any(call.has_fields for call in calls):
            answers = [call.answer or Answer({}) for call in calls]
            rows = ({**a.flattened(), **c.question} for c, a in zip(calls, answers, strict=True))
            frame = pd.DataFrame(rows, dtype=object)
            frame = frame[list(dict.fromkeys([*calls[0].question, *frame]))]
            frame[_apart("status", frame)] = [answer.status for answer in answers]
            frame[_apart("reason", frame)] = [answer.reason for answer in answers]
            frame[_apart("folder", frame)] = [call.folder for call in calls]
            write_csv(folder / name, RESULT, frame)


def write_pending(folder: Path, solver: SolverCalls, pending: Sequence[Call]) -> None:
    """Write the cases to be solved elsewhere, unless that would wipe results not yet imported."""
    path = folder / PENDING
    if not pending or (
        path.exists() and all(_case(c).encode() in path.read_bytes() for c in pending)
    ):
        return
    if path.exists():
        others = (folder / f"pending-{number}.csv" for number in count(1))
        path.rename(next(kept for kept in others if not kept.exists()))
    frame = pd.DataFrame([call.question for call in pending], dtype=object)
    outputs = [name for name in solver.factory.needed or () if name not in frame]
    solver.ledger.recall(EXPORTS, pending[-1].key, lambda: outputs)
    solved = [call.answer for call in solver.calls if call.answer and call.answer.ok]
    # Once it is known which outputs have entries, each entry gets its column.
    outputs = [
        *(solved[-1].flattened() if solved else ()),
        *(o for o in outputs if not solved or o not in solved[-1].values),
    ]
    frame.insert(0, _apart(CASE, [*frame, *outputs]), [_case(call) for call in pending])
    frame[[*outputs, _apart(FAILED, [*frame, *outputs])]] = ""
    write_csv(path, RESULT, frame)


def import_results(
    folder: str | Path, table: str | Path, *, registry: Registry | None = None
) -> int:
    """Enter the results of exported cases in the study's ledger, and return how many were new.

    `table` has the `case` column of ``pending.csv`` and a column for each output. A row without
    results stays pending, unless its `failed` column gives a reason. A row with other results than
    before corrects them. One bad row stops all.
    """
    folder, path = Path(folder), Path(table)
    if not (folder / FILE).is_file():
        raise InputError(f"{folder} holds no study. Give the --out folder of `aeroloop run`.")
    given = read_table(path, registry=registry)
    with claim_folder(folder, {}), Ledger(folder) as ledger:
        calls = {_case(call): call for call in ledger.calls()}
        needed: list[str] = next(reversed(ledger.decisions(EXPORTS).values()), [])
        with naming(path):
            new = _answered(calls, given, needed)
        ledger.set_aside(call for call in new if calls[_case(call)].answer)
        for call in new:
            ledger.record(call)
    return len(new)


def _answered(calls: dict[str, Call], table: Table, needed: Sequence[str]) -> list[Call]:
    """Return the calls to which the table gives a new answer."""
    variables = list({name: None for call in calls.values() for name in call.question})
    own = [_apart(name, [*variables, *needed]) for name in (CASE, FAILED)]
    cases = [str(case).strip().lower() for case in table.frame[find(table, own[0])]]
    if unknown := [case for case in cases if case not in calls]:
        raise InputError(f"{unknown[0]!r} is not a case of this study. Check both paths.")
    inputs = [name for name in variables if has(table, name)]
    outputs = _result_columns(table, needed, [name for name in (*inputs, *own) if has(table, name)])
    rows = numbers(table, [*outputs, *inputs]).tolist()
    reasons = [""] * len(cases)
    if has(table, own[1]):
        reasons = table.frame[find(table, own[1])].astype("string").fillna("").str.strip()
    answers: dict[str, Answer] = {}
    for case, row, reason in zip(cases, rows, reasons, strict=True):
        asked = [calls[case].question[name] for name in inputs]
        if not np.allclose(row[len(outputs) :], asked, rtol=SAME_INPUT, atol=0):
            raise InputError(f"case {case} has other inputs than were exported. Restore them.")
        cells = dict(zip(outputs, row, strict=False))
        answer = _answer(cells, needed or outputs, reason, f"case {case}")
        if answer and answers.setdefault(case, answer) != answer:
            raise InputError(f"case {case} has two rows with different results. Delete one.")
    return [
        replace(calls[case], answer=answer, row=0)
        for case, answer in answers.items()
        if answer != calls[case].answer
    ]


def _result_columns(table: Table, needed: Sequence[str], others: Sequence[str]) -> list[str]:
    """Name the needed outputs as the study spells them, and any further columns of numbers."""
    whole = [name for name in needed if not any(h.startswith(f"{name}.") for h in table.frame)]
    taken = {find(table, name, f"'{name}") for name in (*whole, *others)}
    return whole + [h for h in table.frame.select_dtypes("number") if h not in taken]


def _answer(
    cells: dict[str, float], needed: Sequence[str], reason: str, where: str
) -> Answer | None:
    wanted = [h for h in cells if h in needed or h.rpartition(".")[0] in needed]
    empty = [heading for heading in wanted if not np.isfinite(cells[heading])]
    if reason.casefold() not in NO:
        if empty or reason.casefold() in YES:
            return Answer({}, status="failed", reason=reason)
        raise InputError(
            f"{where} has all its results, and {reason!r} under `failed`. Empty that cell if the "
            "results are good, and otherwise empty the results."
        )
    if empty and len(empty) < len(wanted):
        raise InputError(
            f"{where} has no number for {empty[0]!r}. Fill it in, or give a reason under `failed`."
        )
    given = {heading: value for heading, value in cells.items() if np.isfinite(value)}
    dotted = {heading: given.pop(heading) for heading in list(given) if heading not in needed}
    try:
        return None if empty else Answer.of(given | nested(dotted))
    except ValueError as error:
        raise InputError(
            f"{where} {error}. Name a derivative `gradients.OUTPUT.VARIABLE`."
        ) from None


def _apart(column: str, taken: Iterable[str]) -> str:
    """Name one of aeroloop's own columns so that it is not one of the study's."""
    return f"aeroloop_{column}" if column in map(str.casefold, taken) else column


def _case(call: Call) -> str:
    return f"c{call.key[:12]}"  # with a letter first, no spreadsheet takes it for a number
