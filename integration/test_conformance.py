"""The built-in solvers that need another program pass the conformance suite."""

import os
import shutil

import pytest

import aeroloop
from aeroloop.testing import checks
from aeroloop_adapters.su2.template import write_mesh
from tests.adapters.wing.toy_wing import TOY

TINY_WING = {**TOY, "mesh": {"density": 0.2}, "refinement": 1}


def conform(name, settings, sample=None):
    suite = checks("solver", name, settings, sample=sample)
    assert suite
    for check in suite:
        check()


@pytest.mark.skipif("AEROLOOP_SU2" not in os.environ, reason="needs SU2")
def test_su2(tmp_path):
    write_mesh(aeroloop.init("su2", tmp_path) / "aerofoil.su2", 40, 12)
    unsteady = {"CFL_NUMBER": 1000, "CFL_ADAPT": "NO"}
    conform("su2", {"config": tmp_path / "aerofoil.cfg", "time_step": 0.0012, "unsteady": unsteady})


@pytest.mark.skipif(not shutil.which("ccx"), reason="needs CalculiX")
def test_calculix():
    conform("calculix", TINY_WING, {"ribs": 6.0})


def test_mapdl_on_the_stand_in(tmp_path):
    pytest.importorskip("ansys.mapdl.core")
    from tests.adapters.wing.mapdl_stand_in import serving

    with serving(tmp_path, "127.0.0.1:0") as (_, port):
        wing = {**TINY_WING, "mesh": {"density": 0.2, "order": 1}}
        conform("mapdl", {**wing, "port": port, "transport": "insecure"}, {"ribs": 6.0})
