"""Files that could be read wrongly without a word: each gives the right values, or is refused."""

import numpy as np
import pytest
import pyvista

import aeroloop
from aeroloop import InputError
from tests.adapters.surfaces import cases

WING = cases.wing()
CP = np.array([cases.pressure(WING.points, step) for step in range(4)])
PLATE = np.array([[x, y, 0] for y in range(3) for x in range(2)], float)


def mesh(points=WING.points, cells=WING.cells, **fields):
    made = pyvista.PolyData.from_regular_faces(points, cells)
    made.point_data.update(fields)
    return made


def table(path, header, *columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.column_stack(columns), "%.9g", ",", header=header, comments="")
    return path


def assert_cp(run, expected=CP):
    np.testing.assert_allclose(run.cp[:], expected, atol=2e-6)


def shuffled(row, count=216):
    return np.random.default_rng(row).permutation(count) if row else np.arange(count)


@pytest.mark.parametrize("label", ["row", "nodenumber", "PointID"])
@pytest.mark.parametrize("lift", [0, 0.0004])
def test_rows_are_matched_by_number_or_by_place(tmp_path, label, lift):
    for row in range(4):
        order, points = shuffled(row), WING.points + lift * row * WING.modes[0]
        numbers = order if label == "PointID" else np.arange(len(order))
        table(tmp_path / f"w{row}.csv", f"{label},x,y,z,cp", numbers, points[order], CP[row, order])
    assert_cp(aeroloop.load(tmp_path))


def test_points_that_move_far_keep_their_order_but_are_not_guessed(tmp_path):
    bent = WING.points + 0.1 * WING.modes[0] + 0.1 * WING.modes[1]
    table(tmp_path / "w0.csv", "x,y,z,cp", WING.points, CP[0])
    table(tmp_path / "w1.csv", "x,y,z,cp", bent, CP[1])
    assert_cp(aeroloop.load(tmp_path), CP[:2])
    table(tmp_path / "w1.csv", "x,y,z,cp", bent[shuffled(1)], CP[1, shuffled(1)])
    with pytest.raises(InputError, match=r"w1\.csv: its points cannot be matched"):
        aeroloop.inspect(tmp_path)


def test_rows_in_mirror_order_are_matched(tmp_path):
    cp, mirror = -np.arange(6) / 10, [1, 0, 3, 2, 5, 4]
    table(tmp_path / "w0.csv", "x,y,z,cp", PLATE, cp)
    table(tmp_path / "w1.csv", "x,y,z,cp", PLATE[mirror], cp[mirror])
    assert_cp(aeroloop.load(tmp_path), [cp, cp])


def test_a_renumbered_mesh_and_swapped_zones_are_matched(tmp_path):
    for row in range(4):
        order = shuffled(row)
        wing = mesh(WING.points[order], np.argsort(order)[WING.cells][::-1], cp=CP[row, order])
        blocks = [("wing", wing), ("tail", mesh(WING.points + 1, cp=-CP[row]))]
        pyvista.MultiBlock(dict(blocks[:: (-1) ** row])).save(tmp_path / f"w{row}.vtm")
    assert_cp(aeroloop.load(tmp_path), np.hstack([CP, -CP]))


@pytest.mark.parametrize(
    ("pattern", "words", "times"),
    [
        ("{}/wall.csv", "5e-05 0.0001 0.00015 0.0002", [5e-5, 1e-4, 1.5e-4, 2e-4]),
        ("surfaces/{}/wall.csv", "8 9 10 11", [8, 9, 10, 11]),
        ("{}/wall.csv", "-1 -0.5 0 0.5", [-1, -0.5, 0, 0.5]),
        ("t={}/wall.csv", "0.5 1 1.5 2", [0.5, 1, 1.5, 2]),
        ("wall-{}", "0.9500 1.0000 1.0500 1.1000", [0.95, 1, 1.05, 1.1]),
        ("M0.8_{}.csv", "9.0e-03 1.0E-02 1.1e-02 1.2e-02", [0.009, 0.01, 0.011, 0.012]),
        ("time{}.csv", "0.05 0.1 0.15 0.2", [0.05, 0.1, 0.15, 0.2]),
        ("wall_{}.txt", "0p5 1 1p5 2", [0.5, 1, 1.5, 2]),
        ("wall_{}.csv", "500us 1ms 1,5ms 2ms", [5e-4, 1e-3, 1.5e-3, 2e-3]),
        ("w_{}.csv", "10_t0.5 20_t1 30_t1.5 40_t2", [0.5, 1, 1.5, 2]),
        ("data0.{}.csv", "8 9 10 11", [8, 9, 10, 11]),
    ],
)
def test_times_in_names_however_they_are_spelled(tmp_path, pattern, words, times):
    for word, cp in zip(words.split(), CP, strict=True):
        table(tmp_path / pattern.format(word), "x,y,z,cp", WING.points, cp)
    for given in (tmp_path, tmp_path / pattern.format("*")):
        run = aeroloop.load(given)
        assert_cp(run)
        np.testing.assert_allclose(run.time, times)


@pytest.mark.parametrize(
    ("suffix", "binary", "name"),
    [(".vtk", True, "TimeValue"), (".vtk", False, "TIME"), (".vtp", True, "TIME")],
)
def test_times_in_the_files_outrank_their_names(tmp_path, suffix, binary, name):
    for row, number in enumerate([7, 8, 1, 2]):
        made = mesh(cp=CP[row])
        made.field_data[name] = [0.5 * (row + 1)]
        made.save(tmp_path / f"w{number}{suffix}", binary=binary)
    for step in (None, 0.5):
        run = aeroloop.load(tmp_path, time_step=step)
        assert_cp(run)
        assert run.time.tolist() == [0.5, 1, 1.5, 2]


@pytest.mark.parametrize(
    "header",
    [
        "X (mm),Y (mm),Z (mm),Static Pressure (kPa)",
        "Position[X] (mm),Position[Y] (mm),Position[Z] (mm),Pressure [kPa]",
        "x_mm,y_mm,z_mm,p_kPa",
    ],
)
def test_units_are_converted(tmp_path, header):
    path = table(tmp_path / "a.csv", header, 1e3 * WING.points, 100 + 20 * CP[0])
    run = aeroloop.load(path, reference_pressure=1e5, dynamic_pressure=2e4)
    assert_cp(run, CP[:1])
    np.testing.assert_allclose(run.surface.points, WING.points, atol=1e-8)
    assert aeroloop.inspect(path)["kind"] == "table"


def test_an_unknown_unit_is_refused(tmp_path):
    with pytest.raises(InputError, match="furlong"):
        aeroloop.load(table(tmp_path / "a.csv", "x [furlong],y,z,cp", WING.points, CP[0]))


def test_a_heat_capacity_and_pascals_are_not_cp(tmp_path):
    path = tmp_path / "a.vtp"
    mesh(Cp=np.full(216, 1005.0), p=1e5 + 200 * CP[0], load=200 * CP[0]).save(path)
    assert_cp(aeroloop.load(path, reference_pressure=1e5, dynamic_pressure=200), CP[:1])
    assert_cp(aeroloop.load(path, field="load", reference_pressure=0, dynamic_pressure=200), CP[:1])
    for options, message in [
        ({}, "'Cp' is too large.*dynamic_pressure"),
        ({"field": "p"}, "not a pressure coefficient"),
        ({"field": "load"}, "no pressure coefficient"),
        ({"dynamic_pressure": 200}, "together"),
        ({"reference_pressure": 0, "dynamic_pressure": 200}, "gauge or absolute"),
    ]:
        with pytest.raises(InputError, match=message):
            aeroloop.load(path, **options)


@pytest.mark.parametrize(("name", "level"), [("FarFieldBCZone2", 0.3), ("zone 7", 0.001)])
def test_the_far_field_is_left_out_by_its_name_or_its_size(tmp_path, name, level):
    far = mesh(100 * WING.points, cp=np.full(216, level))
    blocks = {"WallA": mesh(cp=CP[0]), name: far, "WallB": mesh(cp=CP[1])}
    pyvista.MultiBlock(blocks).save(tmp_path / "a.vtm")
    for markers in (None, "wall"):
        assert_cp(aeroloop.load(tmp_path / "a.vtm", markers=markers), [CP[:2].ravel()])
    assert f"Left out {name}" in " ".join(aeroloop.inspect(tmp_path / "a.vtm")["notes"])
    assert aeroloop.inspect(tmp_path / "a.vtm", markers=name)["points"] == 216


def test_ghost_cells_and_points_in_no_cell_are_left_out(tmp_path):
    made = mesh(np.vstack([[9, 9, 9], PLATE]), [[1, 2, 4, 3], [3, 4, 6, 5]])
    made.cell_data.update({"cp": [-1.0, 5.0], "vtkGhostType": np.array([0, 1], np.uint8)})
    made.save(tmp_path / "a.vtp")
    run = aeroloop.load(tmp_path / "a.vtp")
    assert_cp(run, [[-1] * 4])
    np.testing.assert_array_equal(run.surface.points, PLATE[:4])


def test_a_flow_field_is_no_wall(tmp_path):
    ring = pyvista.Disc(inner=0.5, outer=9, r_res=20, c_res=30)
    ring.point_data["cp"] = 0.1 * ring.points[:, 0]
    ring.save(tmp_path / "ring.vtp")
    mesh(PLATE, [[0, 1, 3, 2]], cp=PLATE[:, 0], U=PLATE + 1).save(tmp_path / "cut.vtp")
    places = np.random.default_rng(0).random((900, 2))
    table(tmp_path / "cloud.csv", "x,y,cp", places, places[:, 0])
    (tmp_path / "flow.dat").write_text("VARIABLES=x,y,cp\nZONE I=2 J=2\n0 0 1\n1 0 1\n0 1 1\n1 1 1")
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="flow field"):
            aeroloop.inspect(path)
    assert aeroloop.inspect(tmp_path / "ring.vtp", markers=1)["cells"] == 600


@pytest.mark.parametrize("suffix", [".vtp", ".vtk"])
@pytest.mark.parametrize("name", ["wall", "wall.dat", "wall.vtu"])
def test_a_mesh_is_known_by_its_contents(tmp_path, suffix, name):
    mesh(cp=CP[0]).save(tmp_path / f"a{suffix}")
    assert_cp(aeroloop.load((tmp_path / f"a{suffix}").rename(tmp_path / name)), CP[:1])


def test_a_wing_that_does_not_move_has_no_modes(tmp_path):
    for row in range(4):
        mesh(cp=CP[row]).save(tmp_path / f"w{row}.vtp")
    run = aeroloop.convert(tmp_path / "*.vtp", tmp_path / "still.h5", time_step=0.1)
    assert (run.q.shape, run.surface.modes.shape) == ((4, 0), (0, 216, 3))
    assert aeroloop.load(tmp_path / "still.h5", steps=(1, 2)).surface.modes.shape == (0, 216, 3)
    aeroloop.write_run(tmp_path / "m.h5", aeroloop.Run(WING, run.time, np.ones((4, 2)), CP))
    held = aeroloop.load(tmp_path / "*.vtp", modes=tmp_path / "m.h5")
    assert held.q.tolist() == [[0, 0]] * 4


def test_two_rows_that_change_places_on_a_moving_wing_are_not_taken_in_order(tmp_path):
    order = np.arange(216)
    order[[100, 124]] = 124, 100
    table(tmp_path / "w0.csv", "x,y,z,cp", WING.points, CP[0])
    table(tmp_path / "w1.csv", "x,y,z,cp", (WING.points + 0.1 * WING.modes[0])[order], CP[1, order])
    with pytest.raises(InputError, match="cannot be matched"):
        aeroloop.inspect(tmp_path)


def test_a_plate_may_bend_any_amount(tmp_path):
    cp = -np.arange(6) / 10
    for step in (0, 1):
        table(tmp_path / f"w{step}.csv", "x,y,z,cp", PLATE[:, :2], step * PLATE[:, 1] ** 2, cp)
    assert_cp(aeroloop.load(tmp_path), [cp, cp])
