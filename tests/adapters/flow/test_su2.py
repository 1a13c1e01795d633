from dataclasses import replace

import numpy as np
import pytest

import aeroloop
from aeroloop import InputError, SolverUnavailableError
from aeroloop.base.hashing import digest
from aeroloop_adapters.su2 import Su2Settings, options
from aeroloop_adapters.su2.solver import Su2
from aeroloop_adapters.su2.template import write_template


@pytest.fixture
def config(tmp_path):
    write_template(tmp_path)
    return tmp_path / "aerofoil.cfg"


def solver(config, **settings):
    return Su2(Su2Settings(config=config, time_step=1e-3, **settings))


def test_the_template_is_an_aerofoil_in_plunge_and_pitch(config):
    case = solver(config).describe()
    assert (case.mach, case.chord, case.speed) == (0.78, 1, pytest.approx(265.43, abs=0.01))
    np.testing.assert_allclose(np.ptp(case.surface.points, axis=0), [1, 1, 0.12], atol=1e-3)
    x, _, z = case.surface.points.T
    modes = aeroloop.spline_modes(config.with_name("modes.csv"), case.surface)
    np.testing.assert_allclose(modes.shapes[1], np.column_stack([z, 0 * x, 0.35 - x]), atol=1e-12)


def test_another_flight_condition_is_another_solver(config):
    base = solver(config)
    other = base.at(aeroloop.Condition(mach=0.39, alpha_deg=-2))
    assert other.describe().condition == aeroloop.Condition(0.39, -2)
    assert other.describe().speed == pytest.approx(base.describe().speed / 2)
    assert base.describe().condition == aeroloop.Condition(0.78, 1.5)
    assert options.steady(other.given, other.settings)["AOA"] == "-2.0"
    assert digest(other.fingerprint()) != digest(base.fingerprint())
    with pytest.raises(InputError, match="no use for a Reynolds number"):
        base.at(aeroloop.Condition(reynolds=1e6))


def test_the_users_own_time_stepping_gives_way(config):
    config.write_text(config.read_text() + "TIME_DOMAIN= YES\nTIME_STEP= 0.5 % s\nINNER_ITER= 3\n")
    su2 = Su2(Su2Settings(config=config, unsteady={"cfl_number": 7}))
    assert su2.describe().step == 0.5
    assert not {"TIME_DOMAIN", "INNER_ITER"} & options.steady(su2.given, su2.settings).keys()
    unsteady = options.unsteady(su2.given, su2.settings, 0.5, su2.walls)
    assert (unsteady["INNER_ITER"], unsteady["CFL_NUMBER"]) == (60, 7)


@pytest.mark.parametrize(
    ("lines", "speed"),
    [
        (
            "FREESTREAM_OPTION= DENSITY_FS\nFREESTREAM_PRESSURE= 23842\nFREESTREAM_DENSITY= 0.38",
            231.17,
        ),
        ("GAMMA_VALUE= 1.13\nGAS_CONSTANT= 81.5", 265.43),
        ("GAMMA_VALUE= 1.13\nGAS_CONSTANT= 81.5\nFLUID_MODEL= IDEAL_GAS", 127.06),
        ("MESH_FILENAME= aerofoil\nMARKER_PLOTTING= ( \\\n% the skin\n wall )", 265.43),
    ],
)
def test_the_speed_is_the_one_that_su2_prints(config, lines, speed):
    config.write_text(f"{config.read_text()}TIME_STEP= 0.5\n{lines}")
    case = Su2(Su2Settings(config=config)).describe()
    assert (case.speed, case.step) == (pytest.approx(speed, abs=0.01), 0.5)


def test_the_fingerprint_follows_the_mesh_but_not_comments_or_time_limits(config):
    first = digest(solver(config).fingerprint())
    config.write_text(config.read_text() + "% a remark\n")
    assert digest(solver(config, timeout=5).fingerprint()) == first
    mesh = config.with_suffix(".su2")
    mesh.write_text(mesh.read_text().replace("\n1 0\n", "\n1.01 0\n"))
    assert digest(solver(config).fingerprint()) != first


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("MESH_FILENAME= lost.su2", "lost.su2"),
        ("SOLVER= INC_EULER", "SOLVER must be"),
        ("FIXED_CL_MODE= YES", "angle that it found"),
        ("SOLVER= EULER # inviscid", "% starts a comment"),
        ("FLUID_MODEL= PR_GAS", "perfect gas"),
        ("MACH_NUMBER= 0,78", "point for decimals"),
        ("FREESTREAM_TEMPERATURE= -20", "positive number"),
        ("GRID_MOVEMENT= RIGID_MOTION", "GRID_MOVEMENT"),
        ("MARKER_PLOTTING= ( wal )", "Did you mean 'wall'"),
    ],
)
def test_an_unsuitable_case_is_refused(config, line, message):
    config.write_text(config.read_text() + line)
    with pytest.raises(InputError, match=message):
        solver(config).describe()


def test_a_missing_su2_is_no_failure_of_the_question(config, tmp_path):
    su2 = solver(config, environment=tmp_path)
    case = su2.describe()
    case = replace(case, surface=replace(case.surface, modes=case.surface.points[None]))
    with pytest.raises(SolverUnavailableError, match="micromamba"), su2.march(tmp_path / "a", case):
        pass
