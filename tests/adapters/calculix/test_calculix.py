"""What happens when ccx is missing or misbehaves. The real one runs in integration/."""

import sys

import pytest

from aeroloop import InputError
from aeroloop.plugin.solver import ask
from aeroloop_adapters.calculix.results import tables
from aeroloop_adapters.calculix.solver import hot_spots
from tests.adapters.wing.toy_wing import toy


def test_a_missing_program_blames_no_design(tmp_path):
    answer = ask(toy("calculix", ccx=str(tmp_path / "ccx")), {}, tmp_path)
    assert answer.status == "unavailable"
    assert "calculix-ccx" in answer.reason


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("printf ' *ERROR in e_c3d: nonpositive\\n        jacobian\\n'", "nonpositive jacobian"),
        ("exit 139", "status 139"),
        ("echo Job finished; echo > wing.dat", "incomplete"),
        ("sleep 30", "time limit"),
    ],
)
def test_a_broken_run_gives_no_numbers(script, reason, tmp_path):
    program = tmp_path / "ccx"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    solver = toy("calculix", ccx=str(program), focus=False, refinement=1, timeout=1)
    answer = ask(solver, {}, tmp_path / "call")
    assert (answer.status, answer.values) == ("failed", {})
    assert reason in answer.reason


def test_linear_shells_are_refused(tmp_path):
    with pytest.raises(InputError, match="too stiff"):
        toy("calculix", mesh={"order": 1}).solve({}, tmp_path)


def test_fortran_numbers_are_read():
    (table,) = tables(" stresses\n\n   1   2 -2.5E+01  1.234-101 _shell_01\n\n", "stresses")
    assert table.tolist() == [[1, 2, -25, 1.234e-101]]


def test_a_thin_wall_that_buckles_gets_a_finer_mesh():
    model = toy().model
    stout, thin = (hot_spots(model, dict.fromkeys(model.baseline, size)) for size in (15, 0.5))
    assert max(stout.values()) == 1
    assert max(thin.values()) > 2
