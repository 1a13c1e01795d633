from pathlib import Path

import pytest

from aeroloop.testing import checks

CHECKS = [
    *checks("data_source", "json_lines", sample=Path(__file__).with_name("designs.jsonl")),
    *checks("mode_shapes", "cantilever"),
    *checks("solver", "beam", sample={"width": 20, "height": 60}),
    *checks("surrogate", "neighbours"),
    *checks("optimizer", "shrinking"),
]


@pytest.mark.parametrize("check", CHECKS, ids=str)
def test_conforms(check):
    check()
