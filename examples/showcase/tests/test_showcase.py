from pathlib import Path

import numpy as np
import pytest

import aeroloop
from aeroloop.testing import checks

TOLERANCES = Path(__file__).parents[1] / "tolerances.toml"
CHECKS = [
    *checks("data_source", "json_lines", sample=Path(__file__).with_name("designs.jsonl")),
    *checks("mode_shapes", "cantilever"),
    *checks("solver", "beam", sample={"width": 20, "height": 60}),
    *checks("surrogate", "neighbours"),
    *checks("optimizer", "shrinking"),
    *checks("study", "tolerances", sample=TOLERANCES),
]


@pytest.mark.parametrize("check", CHECKS, ids=str)
def test_conforms(check):
    check()


def test_the_monte_carlo_agrees_with_beam_theory_in_few_solves(tmp_path):
    summary = aeroloop.run(TOLERANCES, out=tmp_path).summary
    width, height = np.meshgrid(np.linspace(13.5, 14.5, 300), np.linspace(65, 67, 300))
    assert summary["rejected"] == pytest.approx(np.mean(12e6 / width / height**2 > 200), abs=0.03)
    assert summary["solver_calls"] < 20
