import threading
from functools import partial

import numpy as np
import pytest

from aeroloop import InputError
from aeroloop.execution.factory import SolverFactory
from aeroloop.execution.workers import Execution, open_workers


class Greedy:
    def __init__(self, held=None):
        self.held = held

    def solve(self, question, folder):
        np.empty(2**59)


class Unloadable:
    def __reduce__(self):
        return __import__, ("a_module_that_only_the_parent_has",)


def call(folder, count, held=None):
    with open_workers(Execution(), count, folder) as workers:
        future = workers.submit(SolverFactory("greedy", partial(Greedy, held)), {}, folder / "call")
        return workers.collect(future)[0]


@pytest.mark.parametrize("count", [1, 2])
def test_running_out_of_memory_is_a_failed_call(tmp_path, count):
    answer = call(tmp_path, count)
    assert answer.status == "failed"
    assert "out of memory" in answer.reason


@pytest.mark.parametrize(
    ("held", "words"), [(threading.Lock(), "cannot be sent.*lock"), (Unloadable(), "cannot load")]
)
def test_a_solver_that_cannot_reach_a_worker_is_refused(tmp_path, held, words):
    with pytest.raises(InputError, match=words):
        call(tmp_path, 2, held)
