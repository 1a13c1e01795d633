import os
import sqlite3
from functools import partial

import numpy as np
import pytest

from aeroloop import Answer, InputError, SolveError, SolverUnavailableError
from aeroloop.execution.calls import OVER_BUDGET, PausedError, SolverCalls
from aeroloop.execution.factory import SolverFactory
from aeroloop.execution.ledger import Ledger
from aeroloop.execution.workers import Execution, open_workers


def squares(asked, mesh=1, refusals=(), conditions=""):
    """A solver that notes what it is asked. Defined here, so that workers get it by value."""
    refusals = list(refusals)

    class Squares:
        def fingerprint(self):
            return mesh

        def solve(self, question, folder):
            if refusals and refusals.pop(0):
                raise SolverUnavailableError("no licence.")
            asked.append(question["x"])
            if np.any(question["x"] == 13):
                os._exit(1)
            if np.any(question["x"] < 0):
                raise SolveError("negative")
            return Answer({"y": question["x"] ** 2, "process": os.getpid()}, notes={"part": "rib"})

    return SolverFactory("squares", Squares, conditions)


def ask(folder, factory, xs, workers=1, execution=None, **options):
    execution = execution or Execution(retry_delay=0)
    with Ledger(folder) as ledger, open_workers(execution, workers, folder) as opened:
        calls = SolverCalls(factory, ledger, opened, execution, **options)
        return calls, calls.answer([{"x": x} for x in xs])


def test_no_question_is_paid_for_twice(tmp_path):
    asked = []
    _, first = ask(tmp_path, squares(asked), [1.0, -2.0, 1.0])
    calls, again = ask(tmp_path, squares(asked), [1.0, -2.0, 1.0])
    assert asked == [1, -2]
    assert again == first
    assert [answer.status for answer in again] == ["ok", "failed", "ok"]
    assert (calls.spent, calls.made) == (2, 0)


def test_another_mesh_reuses_nothing_and_loses_nothing(tmp_path):
    asked = []
    for mesh in (1, 2, 1):
        ask(tmp_path, squares(asked, mesh), [3.0])
    assert asked == [3, 3]


def test_only_failures_are_tried_again_under_a_new_time_limit(tmp_path):
    asked = []
    for conditions in ("short", "long"):
        ask(tmp_path, squares(asked, conditions=conditions), [1.0, -1.0])
    assert asked == [1, -1, -1]


def test_fields_come_back_from_their_file(tmp_path):
    asked, field = [], np.arange(6, dtype=np.float32).reshape(2, 3)
    for _ in range(2):
        _, (answer,) = ask(tmp_path, squares(asked), [field])
    assert len(asked) == 1
    np.testing.assert_array_equal(answer.values["y"], field**2, strict=True)


def test_budget_holds_when_raised_and_when_a_replay_strays(tmp_path):
    asked = []
    run = partial(ask, tmp_path, squares(asked))
    assert run([1.0, 2.0, 3.0], budget=2)[1][2] is OVER_BUDGET
    assert run([4.0, 5.0], budget=2)[0].remaining == 0
    calls, _ = run([1.0, 6.0, 7.0], budget=3)
    assert asked == [1, 2, 6]
    assert (len(calls.inherited), calls.spent) == (2, 3)
    assert run([1.0, 8.0], budget=3, purpose="new limits")[0].spent == 1


def test_lost_licence_is_retried_then_pauses_and_blames_no_design(tmp_path):
    asked = []
    assert ask(tmp_path, squares(asked, refusals=[1, 1, 1]), [1.0])[1][0].ok
    with pytest.raises(PausedError, match="no licence"):
        ask(tmp_path, squares(asked, refusals=[0, 1, 1, 1, 1]), [2.0, 3.0])
    assert all(answer.ok for answer in ask(tmp_path, squares(asked), [2.0, 3.0])[1])
    assert asked == [1, 2, 3]


def test_a_crashing_case_costs_no_other(tmp_path):
    _, answers = ask(tmp_path, squares([]), [2.0, 13.0, 3.0], workers=2)
    assert [answer.values.get("y") for answer in answers] == [4, None, 9]
    assert "died" in answers[1].reason
    assert answers[0].values["process"] != os.getpid()


def test_decisions_are_made_once(tmp_path):
    for value in (1, 2):
        with Ledger(tmp_path) as ledger:
            assert ledger.recall("solver", "step", lambda value=value: [value]) == [1]


def test_damaged_and_newer_ledgers_are_refused(tmp_path):
    database = sqlite3.connect(tmp_path / "ledger.sqlite")
    database.execute("PRAGMA user_version = 99")
    database.close()
    with pytest.raises(InputError, match="format version 99"):
        Ledger(tmp_path)
    (tmp_path / "ledger.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match="damaged"):
        Ledger(tmp_path)


def touching(path, change):
    class Touching:
        def fingerprint(self):
            return [path]

        def solve(self, question, folder):
            path.write_text(change(path.read_text()))
            return Answer({"y": 1.0})

    path.write_text("an earlier line\n")
    return SolverFactory("touching", Touching)


@pytest.mark.parametrize("change", [str.upper, lambda text: text + "4.0\n"])
def test_an_input_edited_during_a_call_pauses_the_study(tmp_path, change):
    with pytest.raises(PausedError, match="mesh was changed"):
        ask(tmp_path, touching(tmp_path / "mesh", change), [1.0])
