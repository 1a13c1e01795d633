import pytest

import aeroloop
from tests.core.sizing.bar import bar


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the bar's study. Reports take most of the time, so they are made only on request."""

    def call(solver=bar, out="out", report=False, workers=1, version=1, **overrides):
        if callable(solver) and version:
            solver = {"function": solver, "version": version}
        study = {
            "variables": {"a": {"min": 1, "max": 5}, "b": {"min": 0.5, "max": 4}},
            "objective": {"minimize": "mass"},
            "constraints": {"strength": {"min": 4}, "stiffness": {"min": 3}},
            "solver": solver,
            "search": {"budget": 14, "evaluations": 1200},
        }
        overrides = {key.replace("__", "."): value for key, value in overrides.items()}
        with monkeypatch.context() as patch:
            if not report:
                patch.setattr("aeroloop.studies.sizing.run.sections", lambda *_: [])
            return aeroloop.run(study, out=tmp_path / out, overrides=overrides, workers=workers)

    return call
