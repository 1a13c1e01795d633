"""Runs the commands of docs/tau-to-rom.md on a case laid out as that page shows.

It also holds the solver's reading of a case against what the real TAU wrote.
"""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import pyvista

import aeroloop
from aeroloop_adapters.tau.checks import residuals
from aeroloop_adapters.tau.parameters import Parameters
from tests.adapters.surfaces import cases

PAGE = Path(__file__).parents[1] / "docs/tau-to-rom.md"


def test_from_a_tau_run_to_a_rom(cli, tmp_path):
    cases.write_case(tmp_path / "case", range(1, 301))
    cases.write_modal_run(tmp_path / "wing.f06")
    cases.write_motion(tmp_path / "motion.csv", range(301))
    cases.write_motion(tmp_path / "new_motion.csv", range(401))
    commands = re.findall(r"(?m)^aeroloop (.*)", PAGE.read_text())
    assert len(commands) == 8
    for command in commands:
        result = cli(*shlex.split(command))
        assert result.status == 0, result.err

    run = aeroloop.read_run("predicted.h5")
    exact = np.array([cases.pressure(run.surface.points, step) for step in range(301, 401)])
    assert np.linalg.norm(run.cp[300:] - exact) < 0.1 * np.linalg.norm(exact - exact.mean(axis=0))
    assert "cp_predicted" in pyvista.get_reader("predicted.pvd").read()[0].point_data


def test_the_speed_and_the_residuals_are_those_that_tau_wrote(shared):
    case = shared / "data/tau/membrane_small"
    flow = Parameters.read(case / "airfoil_Structured.cntl.mod").flow()
    assert flow["speed"] == pytest.approx(40.014680937811804, rel=1e-12)
    found = residuals(case)
    assert (len(found), found[0], found[-1]) == (100, 0.368859599232, 0.111517361874)
