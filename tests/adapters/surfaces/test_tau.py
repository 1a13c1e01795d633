import json

import numpy as np
import pytest

import aeroloop
from aeroloop import InputError
from aeroloop.io.assembly import load_run
from aeroloop.io.loading import read_series
from tests.adapters.surfaces import cases

WING = cases.wing()
IDS = cases.point_ids(WING)
ORDER = np.argsort(IDS)


@pytest.fixture
def case(tmp_path):
    return cases.write_case(tmp_path / "case", range(8, 13))


def solutions(case):
    return sorted((case / "Outputs").iterdir())


def expected(steps):
    return [cases.pressure(WING.points[ORDER], step) for step in steps]


def test_a_case_folder_gives_the_undeformed_wall_in_step_order_and_seconds(case):
    run = load_run(case)
    np.testing.assert_allclose(run.surface.points, WING.points[ORDER])
    np.testing.assert_allclose(run.cp[:], expected(range(8, 13)), atol=1e-6)
    np.testing.assert_allclose(run.time, cases.STEP * np.arange(8, 13))
    assert (run.mach, run.chord, run.speed) == (cases.MACH, cases.CHORD, cases.SPEED)


def test_mixed_faces_are_wound_out_of_the_body(case):
    surface = load_run(case).surface
    a, b, c = surface.points[surface.triangles.T]
    assert len(a) == len(WING.triangles)
    assert (np.cross(b - a, c - a)[:, 2] * (a + b + c)[:, 2] > 0).all()


@pytest.mark.parametrize(("markers", "points"), [(["wing"], 216), ([13], 120), (["4", 13], 216)])
def test_markers_by_name_or_number(case, markers, points):
    assert aeroloop.inspect(case, markers=markers)["points"] == points


@pytest.mark.parametrize(
    ("marker", "message"), [("wnig", "Did you mean 'WING'"), (1, "no value at 4 of the 4 points")]
)
def test_a_wrong_marker_is_named(case, marker, message):
    with pytest.raises(InputError, match=message):
        aeroloop.inspect(case, markers=[marker])


@pytest.mark.parametrize("form", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_DATA", "NETCDF4"])
def test_any_container_without_a_parameter_file(case, tmp_path, form):
    (case / "wing.para").unlink()
    grid = cases.write_grid(tmp_path / "far/away/mesh", WING, form=form)
    run = aeroloop.load(solutions(case), geometry=grid)
    np.testing.assert_allclose(run.surface.points, WING.points[ORDER])


def test_a_separate_boundary_mapping(case):
    mapping, _, rest = (case / "wing.para").read_text().partition("   Boundary mapping filename")
    (case / "Mesh/wing.bmap").write_text(mapping.replace("4, 13", "4-13"))
    rest = rest.replace("(thisfile)", "C:\\runs\\Mesh\\wing.bmap")
    (case / "wing.para").write_text("Boundary mapping filename" + rest)
    assert aeroloop.inspect(case / "Mesh/wing.grid")["points"] == len(IDS)


def test_the_deformed_grid_is_never_taken_for_the_undeformed_one(case):
    (case / "Mesh/wing.grid").unlink()
    assert "x_range" not in aeroloop.inspect(case)
    with pytest.raises(InputError, match="--geometry"):
        load_run(case)


def test_grid_scale_gives_metres_and_deformation_files_stay_in_grid_units(tmp_path):
    case = cases.write_case(tmp_path / "case", [1], scale=0.001)
    modal = cases.write_modal_run(tmp_path / "wing.f06")
    result = aeroloop.spline_modes(modal, case, tmp_path / "modes", units="mm")
    np.testing.assert_allclose(result.surface.points, WING.points[ORDER])
    with cases.netCDF4.Dataset(tmp_path / "modes/mode_2.nc") as file:
        assert file.data_model == "NETCDF3_CLASSIC"
        np.testing.assert_array_equal(file["global_id"][:], IDS[ORDER])
        np.testing.assert_allclose(file["y"][:], 1e3 * WING.points[ORDER, 1])
        np.testing.assert_allclose(file["dz"][:], 1e3 * WING.modes[0, ORDER, 2], atol=3)


def test_domains_are_joined_by_id_even_if_shared_empty_or_redrawn(case):
    for path in solutions(case):
        path.unlink()
    for step, cut in ((1, 100), (2, 50)):
        cp = cases.pressure(WING.points, step)
        for domain, part in enumerate([np.s_[:0], np.s_[cut - 5 :], np.s_[:cut]]):
            last = cases.write_solution(
                case / "Outputs/wing.M0.79", step, IDS[part], f".domain_{domain}", cp=cp[part]
            )
    np.testing.assert_allclose(load_run(case).cp[:], expected([1, 2]), atol=1e-6)
    last.unlink()
    with pytest.raises(InputError, match=r"i=2_.*all domains"):
        aeroloop.inspect(case)


def test_cp_is_rebuilt_from_pressure(tmp_path):
    cp = cases.pressure(WING.points, 1)
    pascals = cases.PRESSURE + cp * cases.DENSITY * cases.SPEED**2 / 2
    path = cases.write_solution(tmp_path / "a", 1, IDS, pressure=pascals, density=1 + 0 * cp)
    np.testing.assert_allclose(read_series(path).cp[:][0], cp, atol=1e-6)
    with pytest.raises(InputError, match="Surface output values"):
        aeroloop.inspect(cases.write_solution(tmp_path / "b", 1, IDS, yplus=cp))


def test_coordinates_in_the_solution_give_the_motion(case, tmp_path):
    q = cases.motion(range(8, 13))
    for step, amplitudes in zip(range(8, 13), q, strict=True):
        x, y, z = (WING.points + np.tensordot(amplitudes, WING.modes, 1)).T
        cases.write_solution(case / "Outputs/wing.M0.79", step, IDS, cp=x, x=x, y=y, z=z)
    modes = {"file": cases.write_modal_run(tmp_path / "wing.f06"), "units": "mm"}
    np.testing.assert_allclose(aeroloop.load(case, modes=modes).q, q, atol=2e-4)


def test_a_missing_step_is_named(case, cli):
    solutions(case)[0].unlink()
    assert json.loads(cli("inspect", case, "--json").out)["missing_steps"] == ["10"]
    refused = cli("convert", case, "--out", "run.h5")
    assert refused.status == 2
    assert "lacks step 10" in refused.err
    assert "2 snapshots" in cli("convert", case, "--steps", "11:12", "--out", "run.h5").out


def test_a_repeated_step_is_named(case):
    cases.write_solution(case / "Outputs/restart", 9, IDS, cp=WING.points[:, 0])
    with pytest.raises(InputError, match="both hold step 9"):
        aeroloop.inspect(case)


@pytest.mark.parametrize("kept", [0, 3, 100, 2000, -8])
def test_a_truncated_step_is_named_and_nothing_is_written(case, cli, tmp_path, kept):
    path = solutions(case)[2]
    path.write_bytes(path.read_bytes()[:kept])
    result = cli("convert", case, "--out", "run.h5")
    assert result.status == 2
    assert path.name in result.err
    assert not list(tmp_path.glob("*.h5"))


def test_a_diverged_step_is_named(case):
    cases.write_solution(case / "Outputs/wing.M0.79", 13, IDS, cp=np.full(len(IDS), np.nan))
    with pytest.raises(InputError, match=r"i=13_.*NaN"):
        aeroloop.inspect(case)


def test_converted_files_that_a_wildcard_picks_up_are_passed_over_aloud(case):
    first = solutions(case)[0]
    first.with_name(first.name + ".geo").write_text("EnSight geometry")
    facts = aeroloop.inspect(case / "Outputs/*.surface.pval.*")
    assert facts["snapshots"] == 5
    assert ".geo" in facts["notes"][-1]


def renamed(case):
    """Names that say nothing, and sort against the time."""
    for path, name in zip(solutions(case), "cbaed", strict=True):
        path.rename(path.with_name(f"{name}.dat"))
    (case / "wing.para").rename(case / "settings")
    return case


def test_files_are_known_by_their_contents_and_ordered_by_their_times(case):
    run = load_run(renamed(case))
    np.testing.assert_allclose(run.cp[:], expected(range(8, 13)), atol=1e-6)
    np.testing.assert_allclose(run.time, cases.STEP * np.arange(8, 13))


def test_a_step_counter_may_start_again_but_two_runs_are_not_mixed(case):
    for number, path in enumerate(solutions(renamed(case))):
        with cases.netCDF4.Dataset(path, "a") as file:
            file.actual_step = number % 2
    np.testing.assert_allclose(load_run(case).cp[:], expected(range(8, 13)), atol=1e-6)
    other = cases.write_solution(case / "Outputs/b", 0, IDS, cp=WING.points[:, 0])
    with pytest.raises(InputError, match="give one run"):
        load_run(case)
    with cases.netCDF4.Dataset(other, "a") as file:
        file.ref_mach = 0.5
    with pytest.raises(InputError, match="different flows"):
        load_run(case)


def test_points_are_matched_by_their_numbers_in_every_step(case):
    order = np.random.default_rng(0).permutation(len(IDS))
    cp = cases.pressure(WING.points, 10)[order]
    cases.write_solution(case / "Outputs/wing.M0.79", 10, IDS[order], cp=cp)
    np.testing.assert_allclose(load_run(case).cp[:], expected(range(8, 13)), atol=1e-6)


def test_the_far_field_is_left_out_without_a_boundary_mapping(tmp_path):
    grid = cases.write_grid(tmp_path / "grid", WING)
    with cases.netCDF4.Dataset(grid, "a") as file:
        for axis, values in zip("xyz", [[-20, 20, 20, -20], 0, [-20, -20, 20, 20]], strict=True):
            file[f"points_{axis}c"][:4] = values
    ids = np.r_[IDS, :4]
    solution = cases.write_solution(tmp_path / "a", 1, ids, cp=0.0 * ids)
    assert aeroloop.inspect(grid)["points"] == len(IDS)
    assert aeroloop.inspect(solution, geometry=grid)["points"] == len(IDS)


def test_a_volume_with_coordinates_is_no_surface(tmp_path):
    x, y, z = WING.points.T
    path = cases.write_solution(tmp_path / "a", 1, np.arange(len(x)), cp=x, x=x, y=y, z=z)
    assert read_series(path).surface
    assert not read_series(path.rename(tmp_path / "a.pval.1")).surface


def test_tecplot_zones_that_are_no_walls_are_left_out(tmp_path):
    (tmp_path / "case.bmap").write_text("Markers: 1\nType: symmetry plane\nName: SYM\nblock end\n")
    zone = 'ZONE T="{}" N=3, E=1, F=FEPOINT ET=Triangle\n0 0 0 1\n1 0 0 1\n0 1 0 1\n1 2 3\n'
    for name in ("WING", "SYM"):
        text = 'VARIABLES = "x" "y" "z" "cp"\n' + zone.format(name)
        (tmp_path / f"a.{name}_i=1_t=.5.plt").write_text(text)
    series = read_series(tmp_path)
    assert (series.cp.shape, series.time.tolist()) == ((1, 3), [0.5])


def test_a_stated_unit_is_converted_or_refused(tmp_path):
    case = cases.write_case(tmp_path / "case", [1])
    with cases.netCDF4.Dataset(cases.write_grid(case / "Mesh/wing.grid", WING, 1e-3), "a") as file:
        file["points_xc"].units = "mm"
    np.testing.assert_allclose(load_run(case).surface.points, WING.points[ORDER])
    with cases.netCDF4.Dataset(solutions(case)[0], "a") as file:
        file["cp"].units = "J/(kg K)"
    with pytest.raises(InputError, match="pure number"):
        load_run(case)
