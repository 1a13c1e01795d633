"""The real SU2, on a very coarse mesh."""

import os
import re
from dataclasses import replace

import numpy as np
import psutil
import pytest

import aeroloop
from aeroloop import SolveError
from aeroloop.io.loading import read_series
from aeroloop_adapters.su2 import Su2Settings
from aeroloop_adapters.su2.solver import Su2
from aeroloop_adapters.su2.template import write_mesh, write_template

pytestmark = pytest.mark.skipif(
    "AEROLOOP_SU2" not in os.environ, reason="set AEROLOOP_SU2 to SU2's environment"
)
AROUND, OUTWARD = 40, 12


@pytest.fixture
def config(tmp_path):
    write_template(tmp_path)
    write_mesh(tmp_path / "aerofoil.su2", AROUND, OUTWARD)
    return tmp_path / "aerofoil.cfg"


def change(config, *lines):
    keys = tuple(line.partition("=")[0] + "=" for line in lines)
    kept = [line for line in config.read_text().splitlines() if not line.startswith(keys)]
    config.write_text("\n".join([*kept, *lines, ""]))


def running():
    children = psutil.Process().children(recursive=True)
    return [child for child in children if "child.py" in " ".join(child.cmdline())]


def solve(config, *lines):
    change(config, *lines)
    program = f"{os.environ['AEROLOOP_SU2']}/bin/SU2_CFD"
    assert aeroloop.run_program([program, config.name], config.with_name("su2.log")) == 0


def march(config, amplitudes, **settings):
    given = {"time_step": 0.0012, "unsteady": {"CFL_NUMBER": 1000, "CFL_ADAPT": "NO"}, **settings}
    su2 = Su2(Su2Settings(config=config, **given))
    case = su2.describe()
    surface = aeroloop.spline_modes(config.with_name("modes.csv"), case.surface).surface
    with su2.march(config.with_name("run"), replace(case, surface=surface)) as advance:
        return np.array([advance(np.array(q, float)) for q in amplitudes])


SWING = np.outer(1 - np.cos(0.3 * np.arange(8)), [0.004, 0.006])


def test_at_rest_the_pressure_is_the_coefficient_that_su2_writes(config):
    change(config, "REF_DIMENSIONALIZATION= FREESTREAM_VEL_EQ_MACH")
    cp = march(config, np.zeros((3, 2)))
    solve(config, "ITER= 400", "CONV_RESIDUAL_MINVAL= -10", "OUTPUT_FILES= ( SURFACE_PARAVIEW )")
    written = read_series(config.with_name("surface.vtu"))
    np.testing.assert_allclose(cp, written.cp[:].repeat(3, axis=0), atol=1e-3)
    assert not running()


def test_sinking_steadily_is_the_same_as_a_larger_angle(config):
    change(config, "MACH_NUMBER= 0.5")
    rest = march(config, [[0, 0]])[0]
    sinking = -np.radians(1) * 0.5 * 340.3 * 0.05 * np.arange(1, 25)
    moved = march(config, np.outer(sinking, [1, 0]), time_step=0.05, inner_iterations=300)[-1]
    change(config, "AOA= 2.5")
    turned = march(config, [[0, 0]])[0]
    assert np.linalg.norm(moved - turned) < 0.15 * np.linalg.norm(turned - rest)


def test_a_3d_slab_answers_as_its_section_does(config):
    section = march(config, SWING, drop=3)
    write_slab(config.with_suffix(".su2"))
    change(config, "MARKER_SYM= ( sides )")
    slab = march(config, SWING, drop=3)
    assert np.linalg.norm(slab - slab[0] - (section - section[0])) < 0.15 * np.linalg.norm(
        section - section[0]
    )


@pytest.mark.parametrize("viscous", [False, True])
def test_all_of_su2s_surface_formats_give_one_pressure(config, viscous):
    if viscous:
        change(config, "SOLVER= NAVIER_STOKES", "REYNOLDS_NUMBER= 500", "MARKER_EULER= NONE")
        change(config, "MARKER_HEATFLUX= ( wall, 0 )")
    else:
        write_slab(config.with_suffix(".su2"))
        change(config, "MARKER_SYM= ( sides )")
    formats = "PARAVIEW", "PARAVIEW_ASCII", "TECPLOT_ASCII", "CGNS"
    listed = ", ".join(f"SURFACE_{name}" for name in formats)
    solve(config, "ITER= 20", f"OUTPUT_FILES= ( {listed}, PARAVIEW_MULTIBLOCK )")
    solve(config, "OUTPUT_FILES= ( SURFACE_CSV )")
    expected = aeroloop.load(config.with_name("surface.vtu"))
    for name in ("surface.vtk", "surface.dat", "surface.cgns", "surface.csv", "vol_solution.vtm"):
        run = aeroloop.load(config.with_name(name), markers="wall" if "vol" in name else None)
        np.testing.assert_allclose(run.cp[:], expected.cp[:], atol=1e-4, err_msg=name)
        np.testing.assert_array_equal(run.surface.cells, expected.surface.cells)


def write_slab(path):
    rows = [line.split() for line in path.read_text().splitlines()]
    count, cells = AROUND * (OUTWARD + 1), AROUND * OUTWARD
    quads = np.array(rows[2 : 2 + cells], int)[:, 1:]
    points = np.array(rows[3 + cells : 3 + cells + count], float)
    wall = np.column_stack([np.arange(AROUND), np.roll(np.arange(AROUND), -1)])
    ring = np.hstack([wall, wall[:, ::-1] + count])
    markers = {"wall": ring, "farfield": ring + cells, "sides": np.vstack([quads, quads + count])}
    lines = ["NDIME= 3", f"NELEM= {cells}"]
    lines += [" ".join(map(str, [12, *(quad + count), *quad])) for quad in quads]
    lines += [
        f"NPOIN= {2 * count}",
        *(f"{x} {y} {z}" for y in (0, 1) for x, z in points),
        "NMARK= 3",
    ]
    for name, faces in markers.items():
        lines += [f"MARKER_TAG= {name}", f"MARKER_ELEMS= {len(faces)}"]
        lines += [" ".join(map(str, [9, *face])) for face in faces]
    path.write_text("\n".join(lines) + "\n")


@pytest.mark.parametrize(
    ("line", "settings", "message"),
    [
        ("", {"inner_iterations": 2}, "a time step of SU2 did not converge"),
        ("", {"steady_iterations": 10}, "steady start did not converge"),
        ("", {"timeout": 1e-4}, "time limit"),
        ("NO_SUCH_OPTION= 1", {}, "NO_SUCH_OPTION: invalid option"),
    ],
)
def test_failures_are_named_and_leave_no_process(config, line, settings, message):
    change(config, line)
    with pytest.raises(SolveError, match=message):
        march(config, SWING, **settings)
    assert not running()


def test_a_turbulent_flow_starts_from_its_steady_state(config):
    change(
        config, "SOLVER= RANS", "KIND_TURB_MODEL= SA", "REYNOLDS_NUMBER= 5000", "MACH_NUMBER= 0.5"
    )
    change(config, "MARKER_EULER= NONE", "MARKER_HEATFLUX= ( wall, 0 )")
    change(config, "CONV_NUM_METHOD_TURB= SCALAR_UPWIND", "FREESTREAM_NU_FACTOR= 100")
    cp = march(config, np.zeros((4, 2)))
    assert np.ptp(cp, axis=0).max() < 1e-4 * np.ptp(cp)


THIN = "FREESTREAM_OPTION= DENSITY_FS", "FREESTREAM_PRESSURE= 23842", "FREESTREAM_DENSITY= 0.38"
HEAVY = "GAMMA_VALUE= 1.13", "GAS_CONSTANT= 81.5"
VISCOUS = "SOLVER= NAVIER_STOKES", "REYNOLDS_NUMBER= 500", "MARKER_EULER= NONE"
VISCOUS += ("MARKER_HEATFLUX= ( wall, 0 )", "REYNOLDS_LENGTH= 0.7")


@pytest.mark.parametrize(
    "lines",
    [
        (*THIN, "MESH_FILENAME= aerofoil"),
        HEAVY,
        (*HEAVY, "REF_DIMENSIONALIZATION= FREESTREAM_VEL_EQ_MACH"),
        (*HEAVY, "REF_DIMENSIONALIZATION= FREESTREAM_VEL_EQ_ONE"),
        (*HEAVY, *THIN, "FLUID_MODEL= IDEAL_GAS"),
        (*THIN, "REF_DIMENSIONALIZATION= FREESTREAM_PRESS_EQ_ONE"),
        (*VISCOUS, *THIN),
        (*VISCOUS, *HEAVY),
        (*VISCOUS, *THIN, "INIT_OPTION= TD_CONDITIONS"),
        (*VISCOUS, "VISCOSITY_MODEL= CONSTANT_VISCOSITY", "MU_CONSTANT= 3e-5"),
    ],
)
def test_the_speed_and_cp_are_su2s_own_live_and_from_files(config, lines):
    change(config, "MACH_NUMBER= 0.5", "CFL_ADAPT_PARAM= ( 0.5, 1.2, 2, 30 )", *lines)
    live = march(config, [[0, 0]], steady_drop=5)[0]
    change(config, "ITER= 1500", "CONV_FIELD= REL_RMS_DENSITY", "CONV_RESIDUAL_MINVAL= -5")
    solve(config, "OUTPUT_FILES= ( SURFACE_PARAVIEW, SURFACE_CSV )")
    written = read_series(config.with_name("surface.vtu"))
    rebuilt = read_series(config.with_name("surface.csv"))
    np.testing.assert_allclose(rebuilt.cp[:], written.cp[:], atol=1e-4)
    np.testing.assert_allclose(live, written.cp[:][0], atol=2e-3)
    speed = re.search(r"\| +Velocity Magnitude\| *([^|]+)", config.with_name("su2.log").read_text())
    described = Su2(Su2Settings(config=config, time_step=1)).describe()
    assert [described.speed, rebuilt.speed] == pytest.approx(2 * [float(speed[1])], rel=1e-5)
