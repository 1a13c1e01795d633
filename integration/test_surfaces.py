"""Files that TAU and SU2 wrote, against the values that their sources state."""

import json
import shutil

import netCDF4
import numpy as np
import pytest

import aeroloop
from aeroloop.io.loading import read_series

TWIN = "airfoilSol.MEMBRANE_i=1_t=5.000e-03.plt"


@pytest.fixture
def membrane(shared):
    return shared / "data/tau/membrane_small"


def test_tau_solutions_without_their_grid(membrane, cli):
    facts = json.loads(cli("inspect", *membrane.glob("*.surface.pval.*"), "--json").out)
    assert (facts["kind"], facts["points"], facts["snapshots"]) == ("surface", 388, 3)
    assert [facts["cp_min"], facts["cp_max"]] == pytest.approx([-1.1728865, 1.0251073])
    series = read_series(membrane / "*.surface.pval.*")
    np.testing.assert_allclose(series.time, [0.005, 0.01, 0.015])
    at_6512 = series.cp[:][:, series.point_ids == 6512].ravel()
    np.testing.assert_allclose(at_6512, [-0.4810169, 0.0406563, 0.1624390], atol=1e-7)


def test_tau_tecplot_equals_netcdf_and_is_wound_outward(membrane):
    binary = aeroloop.load(membrane / "*.surface.pval.*", geometry=membrane / TWIN)
    text = aeroloop.load(membrane / "*.plt")
    np.testing.assert_allclose(text.cp[:], binary.cp[:], atol=6e-7)
    np.testing.assert_allclose(text.time, binary.time)
    a, b, c = text.surface.points[text.surface.triangles.T]
    areas = np.cross(b - a, c - a) / 2
    assert np.linalg.norm(areas, axis=1).sum() == pytest.approx(9.18565e-4, rel=1e-5)
    assert (areas[:, 2] * a[:, 2]).sum() > 0


def test_tau_cp_is_rebuilt_from_pressure(membrane, tmp_path):
    original = next(membrane.glob("*.surface.pval.*i=2*"))
    copy = shutil.copyfile(original, tmp_path / original.name)
    with netCDF4.Dataset(copy, "a") as file:
        file.renameVariable("cp", "xx")
    rebuilt, written = (read_series(path).cp[:] for path in (copy, original))
    np.testing.assert_allclose(rebuilt, written, atol=1e-7)


def test_tau_parameters_after_a_run_with_deformation(membrane, tmp_path):
    for path in [*membrane.glob("*.surface.pval.*"), membrane / "airfoil_Structured.cntl.mod"]:
        shutil.copyfile(path, tmp_path / path.name)
    assert "airfoil_Structured_scaliert.grid, is not here" in aeroloop.inspect(tmp_path)["notes"][0]


def test_our_deformation_file_is_laid_out_like_one_that_tau_read(membrane, tmp_path):
    real = read_series(membrane / "interface_deformfile.nc")
    real.write_deformation(tmp_path / "ours", 0 * real.surface.points)
    with netCDF4.Dataset(tmp_path / "ours.nc") as ours, netCDF4.Dataset(real.name) as theirs:
        assert (ours.data_model, set(ours.variables)) == (theirs.data_model, set(theirs.variables))
        for name, variable in theirs.variables.items():
            assert (ours[name].dtype, ours[name].dimensions) == (
                variable.dtype,
                variable.dimensions,
            )
            np.testing.assert_array_equal(ours[name][:], variable[:])


def test_taus_history_says_what_it_is(membrane, cli):
    assert "convergence history" in cli("inspect", *membrane.glob("*.dat")).err


@pytest.mark.parametrize("files", [".", "*.vtu", "*.dat", "*.csv", "csv_with_cp"])
def test_su2s_output_gives_the_recorded_run(shared, cli, files):
    folder = shared / "cfd/euler_wing"
    done = cli(
        "convert", folder / "native" / files, "--modes", folder / "pulse.h5", "--out", "a.h5"
    )
    assert done.status == 0
    run, recorded = aeroloop.read_run("a.h5"), aeroloop.read_run(folder / "harmonic_k06_full.h5")
    np.testing.assert_allclose(run.cp[:], recorded.cp[40:43], atol=2e-6)
    np.testing.assert_allclose(run.q, recorded.q[40:43], atol=1e-6)
    np.testing.assert_allclose(run.time, recorded.time[40:43])
    np.testing.assert_allclose(run.surface.points, recorded.surface.points)
    assert run.speed == pytest.approx(recorded.speed, rel=1e-4)


def test_su2s_tecplot_time_is_corrected_without_the_configuration(shared, tmp_path):
    for path in (shared / "cfd/euler_wing/native").glob("*.dat"):
        shutil.copyfile(path, tmp_path / path.name)
    np.testing.assert_allclose(aeroloop.load(tmp_path).time, 7.394513e-4 * np.r_[40:43], rtol=1e-5)


def test_an_airliner_whose_files_meshio_misreads(shared):
    folder = shared / "data/pressure/aircraft_pitch"
    run, derived = aeroloop.load(folder), np.load(folder / "cp_22_steps.npz")
    np.testing.assert_array_equal(run.cp[:], derived["cp"][[0, 5]])
    np.testing.assert_array_equal(run.surface.cells, derived["triangles"])


@pytest.mark.parametrize("suffix", ["vtu", "dat", "csv"])
@pytest.mark.parametrize("kept", [0.3, 0.8, 0.995])
def test_a_truncated_su2_step_is_named(shared, tmp_path, cli, suffix, kept):
    for path in (shared / "cfd/euler_wing/native").glob("*.*"):
        content = path.read_bytes()
        (tmp_path / path.name).write_bytes(
            content[: int(kept * len(content))] if "40" in path.name else content
        )
    result = cli("inspect", f"*.{suffix}")
    assert result.status == 2
    assert f"surface_00040.{suffix}" in result.err


def test_the_airliners_points_are_matched_without_cells_or_numbers(shared, tmp_path):
    """Its tailplane slides past the fin, which is no sign of rows in another order."""
    series = read_series(shared / "data/pressure/aircraft_pitch")
    cp, shuffled = series.cp[:], np.random.default_rng(0).permutation(series.cp.shape[1])
    first, moved = (np.c_[series.positions(row), cp[row]] for row in (0, 1))
    for step, rows in enumerate([first, moved, first[shuffled]]):
        np.savetxt(tmp_path / f"{step}.csv", rows, "%.8g", ",", header="x,y,z,cp", comments="")
    np.testing.assert_allclose(aeroloop.load(tmp_path).cp[:], cp[[0, 1, 0]], atol=1e-6)
