"""The ledger: every solver call, written down the moment that it ends."""

import json
import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from ..base.errors import InputError
from ..data.answer import Answer, Values, plain
from ..io.storage import FORMAT_VERSION, check_version, read_tree, write_tree

FILE = "ledger.sqlite"
VERSION_1 = "version 1"
LARGEST_IN_MEMORY = 8_000_000
SCHEMA = (
    """CREATE TABLE IF NOT EXISTS calls (
        row INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, solver TEXT, conditions TEXT,
        purpose TEXT, question TEXT, answer TEXT, folder TEXT, has_fields INTEGER)""",
    "CREATE TABLE IF NOT EXISTS set_aside AS SELECT * FROM calls WHERE 0",
    "CREATE TABLE IF NOT EXISTS decisions (solver TEXT, key TEXT, value TEXT, UNIQUE(solver, key))",
    f"""INSERT OR IGNORE INTO decisions
        SELECT '{VERSION_1}', conditions, json_array(solver, purpose, max(row)) FROM calls
        WHERE purpose != 'verify' AND (SELECT user_version FROM pragma_user_version) = 1
        GROUP BY conditions""",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)

Plain = TypeVar("Plain")


@dataclass(frozen=True)
class Call:
    """One question put to a solver.

    Attributes:
        key: The digest of the solver and the question.
        solver: The digest of all else that determines the answer.
        conditions: The digest of all the solver's settings, its time limit included.
        purpose: The search whose budget paid for the call.
        answer: None while the call is being made elsewhere.
        folder: Where it ran, relative to the study's folder.
        has_fields: Arrays were left out of `question` and `answer`, and lie in a file.
    """

    key: str
    solver: str
    conditions: str
    purpose: str
    question: Values
    answer: Answer | None = None
    folder: str = ""
    has_fields: bool = False
    row: int = 0


class Ledger:
    """Numbers in SQLite, and each call's arrays in an HDF5 file beside it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / FILE
        self.path.touch()  # a read-only folder gets a plainer message here than from SQLite
        self._database = sqlite3.connect(self.path, isolation_level=None)
        try:
            self._prepare()
        except BaseException:
            self._database.close()
            raise

    def _prepare(self) -> None:
        # With an exclusive lock the write-ahead log needs no shared memory, so it works over NFS.
        self._execute("PRAGMA locking_mode = EXCLUSIVE")
        check_version(self.path, self._execute("PRAGMA user_version")[0][0])
        for statement in ("PRAGMA journal_mode = WAL", "PRAGMA synchronous = FULL", *SCHEMA):
            self._execute(statement)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def record(self, call: Call) -> Call:
        """Store a call for good, and return it as it will be read back."""
        question, question_fields = _split(call.question)
        values, fields = _split(call.answer.values if call.answer else {})
        has_fields = bool(question_fields or fields)
        if has_fields:
            tree = {"question": question_fields, "values": fields}
            write_tree(self._field_file(call), "call", tree)
        answer = call.answer and replace(call.answer, values=values)
        self._execute(
            "INSERT OR REPLACE INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(call.row or None, call.key, call.solver, call.conditions, call.purpose),
            *(json.dumps(question), json.dumps(answer and vars(answer)), call.folder, has_fields),
        )
        return replace(call, question=question, answer=answer, has_fields=has_fields)

    def calls(self, solver: str | None = None, *, set_aside: bool = False) -> list[Call]:
        """List the calls to one solver, or to all, oldest first and without their arrays."""
        table = "set_aside" if set_aside else "calls"
        rows = self._execute(
            f"SELECT * FROM {table} WHERE solver = coalesce(?, solver) ORDER BY row", solver
        )
        found = []
        for row, key, owner, conditions, purpose, question, stored, folder, has_fields in rows:
            fields = json.loads(stored)
            answer = fields and Answer(**{**fields, "doubts": tuple(fields["doubts"])})
            asked = json.loads(question)
            found.append(
                Call(key, owner, conditions, purpose, asked, answer, folder, bool(has_fields), row)
            )
        return found

    def with_fields(self, call: Call, answer: Answer) -> Answer:
        """Put back the arrays of a call's answer. Large ones are read only as they are needed."""
        if not call.has_fields:
            return answer
        fields = read_tree(self._field_file(call), "call", largest=LARGEST_IN_MEMORY)["values"]
        return replace(answer, values={**answer.values, **fields})

    def recall(self, solver: str, key: str, decide: Callable[[], Plain]) -> Plain:
        """Return what `decide` returned the first time, as JSON gives it back.

        A replay that recalls its decisions is quick, and is not led astray by round-off.
        """
        rows = self._execute(
            "SELECT value FROM decisions WHERE solver = ? AND key = ?", solver, key
        )
        text = rows[0][0] if rows else json.dumps(decide())
        if not rows:
            self._execute("INSERT INTO decisions VALUES (?, ?, ?)", solver, key, text)
        decision: Plain = json.loads(text)
        return decision

    def decisions(self, solver: str) -> dict[str, Any]:
        rows = self._execute(
            "SELECT key, value FROM decisions WHERE solver = ? ORDER BY rowid", solver
        )
        return {key: json.loads(text) for key, text in rows}

    def set_aside(self, calls: Iterable[Call]) -> None:
        """Keep these calls, but answer no question from them any more."""
        self._execute("BEGIN")
        for call in calls:
            self._execute("INSERT INTO set_aside SELECT * FROM calls WHERE key = ?", call.key)
            self._execute("DELETE FROM calls WHERE key = ?", call.key)
        self._execute("COMMIT")

    def _field_file(self, call: Call) -> Path:
        return self.folder.absolute() / "fields" / f"{call.key[:24]}.h5"

    def _execute(self, statement: str, *parameters: object) -> list[Any]:
        try:
            return self._database.execute(statement, parameters).fetchall()
        except sqlite3.OperationalError as error:
            raise OSError(f"{self.path}: {error}") from None
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.path} is damaged ({error}). Restore it from a copy.") from None


def _split(values: Values) -> tuple[dict[str, Any], dict[str, Any]]:
    """Separate plain numbers from arrays."""
    fields = {k: v for k, v in values.items() if isinstance(v, np.ndarray) and v.ndim}
    return {name: plain(value) for name, value in values.items() if name not in fields}, fields
