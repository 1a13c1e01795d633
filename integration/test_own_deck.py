"""A CalculiX deck, sized through templates with the real program."""

import json
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("ccx"), reason="needs CalculiX")


def test_the_truss_reaches_its_exact_optimum(cli):
    cli("init", "calculix")
    assert cli("run", "calculix/study.toml", "--out", "out").status == 0
    best = json.loads(Path("out/summary.json").read_text())["best"]
    # By virtual work, with bar forces of 50 and 40 kN over 1,000 and 800 mm.
    volume = (50e3 * 1000 + 40e3 * 800) ** 2 / (70_000 * 4.0 * 30e3)
    assert best["outputs"]["mass"] == pytest.approx(2.7e-6 * volume, rel=1e-3)
    stresses = 50e3 / best["inputs"]["tie"], 40e3 / best["inputs"]["strut"]
    assert best["outputs"]["stress"] == pytest.approx(max(stresses), rel=1e-5)
