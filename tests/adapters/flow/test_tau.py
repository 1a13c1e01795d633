import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from aeroloop import InputError, SolveError, SolverUnavailableError
from aeroloop.base.hashing import digest
from aeroloop_adapters.tau import TauSettings
from aeroloop_adapters.tau.checks import shows_velocity
from aeroloop_adapters.tau.solver import Tau
from tests.adapters.surfaces import cases

STAND_IN = [sys.executable, str(Path(__file__).with_name("tau_stand_in.py")), "{parameters}"]
FLOW = """
  Reference Mach number: 0.8
  Reference temperature: 288.15
  Reynolds length: 0.4
  Unsteady physical time step size: 0.002
  Unsteady physical time steps: 200
  RBF basis coordinates and deflections filename: old.nc
  group end
"""


@pytest.fixture
def case(tmp_path):
    folder = cases.write_case(tmp_path / "case", [7], scale=0.001)
    (folder / "wing.para").write_text(FLOW + (folder / "wing.para").read_text())
    return folder


def solver(case, command=STAND_IN, **settings):
    restart = next((case / "Outputs").iterdir())
    given = {"parameters": case / "wing.para", "restart": restart, "commands": [command]}
    return Tau(TauSettings(**given, **settings))


def add(case, text):
    with (case / "wing.para").open("ab") as file:
        file.write(os.fsencode(text))


@pytest.mark.parametrize(("written", "angle"), [("-1.5", -1.5), ("TBD", None), ("1 2 3", None)])
def test_the_flight_condition_comes_from_the_parameters(case, written, angle):
    add(case, f"\nAngle alpha (degree): {written}\nReynolds number: 6.5e6\n")
    flow = solver(case).describe()
    assert (flow.mach, flow.alpha_deg, flow.reynolds) == (0.8, angle, 6.5e6)


def march(tau, folder, amplitudes):
    flow = tau.describe()
    surface = replace(flow.surface, modes=cases.shapes(flow.surface.points))
    with tau.march(folder, replace(flow, surface=surface)) as advance:
        return surface, [advance(np.array(q)) for q in amplitudes]


def contents(folder):
    return digest(sorted(path for path in folder.rglob("*") if path.is_file()))


def test_steps_follow_each_other_from_the_restart_and_leave_the_case_alone(case, tmp_path):
    add(case, f"New primary grid prefix: {case}/moved\nRBF matrix name: {case}/matrix\r\n")
    add(case, "Automatic parameter update (0/1): 0\nUnsteady show pseudo time steps (0/1): 0\n")
    add(case, "Type of grid movement: static\n")
    before, amplitudes = contents(case), [[0, 0], [0.001, 0], [0.002, 0.003], [0.002, 0.003]]
    surface, answers = march(solver(case, drop=2), tmp_path / "run", amplitudes)
    expected = cases.pressure(surface.points, 7)
    for q, cp in zip(amplitudes, answers, strict=True):
        expected = 1e3 * np.tensordot(q, surface.modes, 1)[:, 2] + expected / 2
        np.testing.assert_allclose(cp, expected, atol=1e-6)
    assert contents(case) == before
    assert len(list(tmp_path.glob("run/output/flow.pval.*"))) == 2
    assert not any(path.is_symlink() for path in tmp_path.rglob("*"))


def test_an_interrupted_run_goes_on_from_its_last_finished_step(case, tmp_path):
    amplitudes = [[0.001, 0], [0.002, 0.003], [0.003, 0.001], [0.0, 0.001]]
    whole = march(solver(case), tmp_path / "other-a", amplitudes)[1]
    march(solver(case), tmp_path / "run-a", amplitudes[:2])
    march(solver(case), tmp_path / "run-b", [*amplitudes[:3], [0.002, 0.002]])
    resumed = march(solver(case), tmp_path / "run-c", amplitudes)[1]
    np.testing.assert_array_equal(resumed, whole)
    solved = [len(list(tmp_path.glob(f"run-{name}/output/*.surface.*"))) for name in "abc"]
    assert solved == [2, 2, 1]
    for restart in tmp_path.glob("run-*/output/flow.pval.*"):
        restart.unlink()
    turned = march(solver(case), tmp_path / "run-d", [amplitudes[0], [0, 0]])[1]
    np.testing.assert_allclose(turned[1], whole[0] / 2, atol=1e-6)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems hold names as Unicode")
def test_a_path_that_is_no_utf_8_survives(case, tmp_path):
    name = os.fsdecode("Flügel".encode("latin-1"))
    (case / "Mesh/wing.grid").rename(case / f"Mesh/{name}.grid")
    add(case, f"solver at Tue Apr  7\nPrimary grid filename: Mesh/{name}.grid\nTitle: {name}\n")
    tau = solver(case.rename(tmp_path / name))
    assert digest(tau.fingerprint())
    assert np.isfinite(march(tau, tmp_path / "run", [[0.001, 0]])[1]).all()
    assert b"Title: Fl\xfcgel\n" in (tmp_path / "run/tau.para").read_bytes()


def test_a_slow_step_is_named_and_fails_only_a_stated_drop(case, tmp_path, caplog):
    march(solver(case, [*STAND_IN, "slow"]), tmp_path / "a", [[0.001, 0]])
    assert "from 1 to 0.3 only" in caplog.text
    with pytest.raises(SolveError, match="did not converge"):
        march(solver(case, [*STAND_IN, "slow"], drop=1), tmp_path / "b", [[0.001, 0]])


def test_a_velocity_that_is_taken_from_the_undeformed_grid_is_caught(case, tmp_path):
    amplitudes, forgetful = [[0.001, 0], [0.002, 0]], [*STAND_IN, "forget"]
    with pytest.raises(SolveError, match=r"in step 2, no field .* velocity"):
        march(solver(case, forgetful), tmp_path / "a", amplitudes)
    assert march(solver(case, forgetful, check_velocity=False), tmp_path / "b", amplitudes)


@pytest.mark.parametrize(
    ("text", "speed"),
    [
        ("Gas constant R: 296.8", 0.8 * (1.4 * 296.8 * 288.15) ** 0.5),
        ("GAS CONSTANT GAMMA : 1.13\nGas constant R: 81.5 J/(kg K)", 130.32),
        ("Reference temperature: TBD\nReference pressure: 1e5\nReference density: 1.4", 252.98),
    ],
)
def test_the_speed_is_that_of_the_stated_gas(case, text, speed):
    add(case, text)
    assert solver(case).describe().speed == pytest.approx(speed, abs=0.01)


@pytest.mark.parametrize(
    "text", ["Gas constant R: 296,8", "Reynolds length: 400 mm", "Reference temperature: 15 °C"]
)
def test_a_number_that_tau_would_misread_is_refused(case, text):
    add(case, text)
    with pytest.raises(InputError, match="which TAU reads as"):
        solver(case).describe()


def test_the_flow_is_that_of_the_parameter_file(case):
    flow = solver(case).describe()
    assert (flow.step, flow.mach, flow.chord) == (0.002, 0.8, 0.4)
    assert flow.speed == pytest.approx(0.8 * 340.3, rel=1e-3)


def test_the_fingerprint_follows_the_grid_and_the_users_script(case):
    def fingerprint():
        return digest(solver(case, ["sh", "{case}/step.sh"]).fingerprint())

    (case / "step.sh").write_text("solve")
    first = fingerprint()
    (case / "step.sh").write_text("solve harder")
    second = fingerprint()
    cases.write_grid(case / "Mesh/wing.grid", cases.wing(), volume=1)
    assert len({first, second, fingerprint(), fingerprint()}) == 3


@pytest.mark.parametrize(
    ("command", "error", "message"),
    [
        ([*STAND_IN, "diverge"], SolveError, "did not converge"),
        ([*STAND_IN, "overflow"], SolveError, "did not converge"),
        ([*STAND_IN, "static"], SolveError, "velocity of the moving wall"),
        ([*STAND_IN, "mute"], SolveError, "no new `Restart-data prefix`"),
        ([*STAND_IN, "nan"], SolveError, "NaN"),
        ([sys.executable, "-c", "exit(3)"], SolveError, "status 3 in step 1"),
        ([sys.executable, "-c", "exit(75)"], SolverUnavailableError, "status 75"),
        ([sys.executable, "-c", "exit('No license found')"], SolverUnavailableError, "No license"),
        ([sys.executable, "-c", ""], SolveError, "wrote no surface solution"),
        (["{case}/no_such_program"], SolverUnavailableError, "cannot be started"),
    ],
)
def test_a_failed_step_is_no_data(case, tmp_path, command, error, message):
    with pytest.raises(error, match=message):
        march(solver(case, command), tmp_path / "run", [[0.001, 0]])


def test_a_case_without_deformation_is_refused(tmp_path):
    with pytest.raises(InputError, match="Add an RBF group"):
        solver(cases.write_case(tmp_path, [1]))


@pytest.mark.parametrize("steps_per_period", [12, 40, 500])
def test_the_true_velocity_passes_at_every_phase_and_none_or_half_of_it_fails(steps_per_period):
    modes, time_step = np.random.default_rng(0).normal(size=(2, 50, 3)) * [0.1, 1, 0.1], 0.003
    omega = 2 * np.pi / steps_per_period / time_step
    phase = omega * time_step * np.arange(1, 2 * steps_per_period)[:, None]
    q, rate = (1 - np.cos(phase)) * [1, 0.4], omega * np.sin(phase) * [1, 0.4]

    def passes(share):
        fields = share * rate @ modes[:, :, 1]
        return [shows_velocity([f], q[:n], modes, time_step) for n, f in enumerate(fields, 1)]

    assert all(passes(1)[1:])
    assert not passes(0)[0]
    assert not all(passes(0.5)[1:])


def test_a_licence_banner_is_no_licence_failure(case, tmp_path):
    script = "print('Licensed to DLR. FlexLM license server 27000@host: checkout OK'); exit('NaN')"
    with pytest.raises(SolveError) as caught:
        march(solver(case, [sys.executable, "-c", script]), tmp_path / "run", [[0.001, 0]])
    assert not isinstance(caught.value, SolverUnavailableError)
