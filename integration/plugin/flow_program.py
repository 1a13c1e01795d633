"""A flow solver that runs an outside program once in each run, so that it has real faults."""

from contextlib import contextmanager
from itertools import count

from aeroloop import Plugin, hookimpl
from aeroloop_adapters.buffet_model import BuffetModelSettings
from aeroloop_adapters.command import CommandSettings

STEP_OF_THE_CALL = 40


class FlowProgram:
    def __init__(self, settings):
        from aeroloop_adapters.buffet_model.solver import BuffetModel
        from aeroloop_adapters.command.solver import CommandSolver

        self.program = CommandSolver(settings)
        self.model = BuffetModel(BuffetModelSettings(chordwise=13, spanwise=5, steps_per_period=16))
        self.fingerprint, self.describe = self.program.fingerprint, self.model.describe

    @contextmanager
    def march(self, folder, case):
        def advance(q):
            if next(steps) != STEP_OF_THE_CALL:
                return model(q)
            answer = self.program.solve({"a": 1.0, "b": float(q[0])}, folder)
            return model(q) * answer.values["strength"]

        steps = count()
        with self.model.march(folder, case) as model:
            yield advance


@hookimpl
def aeroloop_solvers():
    return [
        Plugin("flow_program", "A flow with faults.", FlowProgram, CommandSettings, job="buffet")
    ]
