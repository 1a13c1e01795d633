import numpy as np
import pytest

import aeroloop
from aeroloop import InputError

POINTS = np.array([[0.1, 0.5, 0.02], [0.3, 0.5, 0.03], [0.1, 0.9, -0.02]])
TIME = np.array([0.001, 0.002, 0.003, 0.004])
CP = np.round(-np.outer(1 + 100 * TIME, [0.9, 0.5, -0.2]), 6)
PLACES = (
    "tap,x [mm],y [mm],z [mm],side\n3,100,900,-20,lower\n1,100,500,20,upper\n2,300,500,30,upper"
)
CELLS = [(row, tap) for tap in range(3) for row in range(4)]


def lines(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows), ""])


def load(folder, text, places=None, **options):
    (folder / "taps.csv").write_text(text)
    if places:
        options["geometry"] = folder / "places.csv"
        options["geometry"].write_text(places)
    return aeroloop.load(folder / "taps.csv", **options)


def assert_right(run):
    order = [np.linalg.norm(run.surface.points - point, axis=1).argmin() for point in POINTS]
    np.testing.assert_allclose(run.surface.points[order], POINTS)
    np.testing.assert_allclose(run.cp[:][:, order], CP, atol=1e-6)
    np.testing.assert_allclose(run.time, TIME)
    assert (run.q.shape, len(run.surface.cells)) == ((4, 0), 0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("label", ["tap", "remark"])
def test_a_long_table_in_any_order(tmp_path, seed, label):
    cells = np.random.default_rng(seed).permutation(CELLS)
    rows = [(1e3 * TIME[row], f"K{tap}", *POINTS[tap], CP[row, tap]) for row, tap in cells]
    assert_right(load(tmp_path, lines(f"Time (ms),{label},x,y,z,Cp", rows)))


def test_a_long_table_with_its_positions_apart(tmp_path):
    rows = [(TIME[row], tap + 1, CP[row, tap]) for row, tap in CELLS]
    run = load(tmp_path, lines("t,tap,cp", rows), PLACES)
    assert_right(run)
    assert run.surface.upper.tolist() == [False, True, True]


@pytest.mark.parametrize("names", ["cp_1,cp_2,cp_3", "Tap 01,Tap 02,Tap 03", "1,2,3"])
def test_a_wide_table(tmp_path, names):
    assert_right(load(tmp_path, lines(f"time,{names},q1", np.c_[TIME, CP, TIME]), PLACES))


def test_a_wide_table_of_pressures(tmp_path):
    text = lines("time,p1 [kPa],p2 [kPa],p3 [kPa]", np.c_[TIME, 90 + 5 * CP])
    assert_right(load(tmp_path, text, PLACES, reference_pressure=9e4, dynamic_pressure=5e3))
    with pytest.raises(InputError, match="dynamic_pressure"):
        load(tmp_path, text, PLACES)


def test_a_row_for_each_tap_and_a_column_for_each_time(tmp_path):
    header = "x,y,z," + ",".join(f"cp t={time}" for time in TIME)
    assert_right(load(tmp_path, lines(header, np.c_[POINTS, CP.T])))


def test_a_dead_tap_is_left_out_and_a_gap_is_refused(tmp_path):
    values = np.c_[TIME, CP]
    values[:, 2] = np.nan
    run = load(tmp_path, lines("time,cp1,cp2,cp3", values), PLACES)
    np.testing.assert_allclose(run.cp[:], CP[:, [2, 0]], atol=1e-6)
    values[1, 1] = np.nan
    with pytest.raises(InputError, match=r"tap 1 has no value at time 0\.002"):
        load(tmp_path, lines("time,cp1,cp2,cp3", values), PLACES)


def test_a_missing_row_is_refused(tmp_path):
    rows = [(TIME[row], *POINTS[tap], CP[row, tap]) for row, tap in CELLS[:-1]]
    with pytest.raises(InputError, match=r"at time 0\.004, it has 2 points"):
        load(tmp_path, lines("time,x,y,z,cp", rows)).cp[:]


def test_openfoam_probes_with_a_restart(tmp_path):
    header = "".join(f"# Probe {n} ({x} {y} {z})\n" for n, (x, y, z) in enumerate(POINTS))
    rows = np.c_[TIME, 50 * CP]
    for start, part in {"0": [*rows[:2], [0.003, 0, 0, 0]], "0.002": rows[2:]}.items():
        (folder := tmp_path / "postProcessing/probes" / start).mkdir(parents=True)
        (folder / "p").write_text(lines(header + "# Time", part).replace(",", " "))
    assert_right(aeroloop.load(tmp_path, reference_pressure=0, dynamic_pressure=50))
