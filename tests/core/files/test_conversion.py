import json
from dataclasses import replace

import numpy as np
import pytest
import pyvista

import aeroloop
from aeroloop import InputError, Run
from aeroloop.io.assembly import load_run
from aeroloop.io.sources import RunSource
from aeroloop.io.storage import write_tree
from aeroloop.plugin.settings import validate
from tests.adapters.surfaces import cases

WING = cases.wing()
STEPS = np.arange(5, 17)
Q = cases.motion(STEPS)
CP = np.array([cases.pressure(WING.points, step) for step in STEPS], np.float32)
RUN = Run(WING, cases.STEP * STEPS, Q, CP, 0.8, 0.4, 270.0)


@pytest.fixture
def series(tmp_path):
    aeroloop.write_run(tmp_path / "run.h5", RUN)
    aeroloop.convert(tmp_path / "run.h5", tmp_path / "view.pvd")
    return tmp_path / "view.pvd"


def test_paraview_sees_the_moving_surface(series):
    reader = pyvista.get_reader(series)
    np.testing.assert_allclose(reader.time_values, RUN.time)
    reader.set_active_time_point(7)
    frame = reader.read()[0]
    np.testing.assert_array_equal(frame["cp"], CP[7])
    np.testing.assert_allclose(
        frame.points, WING.points + np.tensordot(Q[7], WING.modes, 1), atol=1e-6
    )


def test_a_prediction_stays_named_as_one(tmp_path):
    index = aeroloop.write_series(tmp_path, replace(RUN, predicted_from=4), {"error": CP / 2})
    frames = [pyvista.read(path) for path in sorted(tmp_path.glob("*/*.vtu"))]
    assert set(frames[0].point_data) == {"cp_predicted", "error"}
    assert [frame["predicted"][0] for frame in frames[3:5]] == [0, 1]
    assert aeroloop.load(index).predicted_from is not None


def test_the_motion_is_recovered_from_the_surface_and_the_modes(series):
    run = aeroloop.load(series, modes=series.with_name("run.h5"))
    np.testing.assert_allclose(run.q, Q, atol=1e-6)
    np.testing.assert_array_equal(run.surface.points, WING.points)


def test_modes_that_do_not_explain_the_motion_are_refused(series):
    with pytest.raises(InputError, match="unexplained"):
        aeroloop.load(series, modes={"file": series.with_name("run.h5"), "select": 2})


def test_the_rest_shape_and_modes_are_recovered_from_the_surface_and_a_table(series, tmp_path):
    run = aeroloop.load(series, motion=cases.write_motion(tmp_path / "q.csv", range(30)))
    np.testing.assert_allclose(run.q, Q)
    np.testing.assert_allclose(run.surface.points, WING.points, atol=1e-6)
    np.testing.assert_allclose(run.surface.modes, WING.modes, atol=1e-4)


def test_a_table_that_is_a_step_late_is_refused(series, tmp_path):
    np.savetxt(tmp_path / "q.csv", cases.motion(STEPS + 1), header="bending twist", comments="")
    with pytest.raises(InputError, match="a step early or late"):
        aeroloop.load(series, motion=tmp_path / "q.csv", modes=series.with_name("run.h5"))


def table(header, *columns, separator=",", decimal="."):
    rows = [
        separator.join(f"{x:.9g}".replace(".", decimal) for x in row)
        for row in np.column_stack(columns)
    ]
    return "\n".join([header, *rows, ""])


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    return cases.write_case(tmp_path_factory.mktemp("case"), STEPS)


FINE = np.arange(0, 20, 0.7)
WIDE = np.arange(30)


@pytest.mark.parametrize(
    "text",
    [
        table("bending,twist", Q),
        table("Step,q2,q1,CL", WIDE, cases.motion(WIDE)[:, ::-1], WIDE),
        table("Time [ms];Mode 1;Mode 2", 2 * WIDE, cases.motion(WIDE), separator=";", decimal=","),
        table(
            "Forced motion\n\nt\tq_1\tq_2", cases.STEP * FINE, cases.motion(FINE), separator="\t"
        ),
    ],
)
def test_motion_tables_match_by_row_step_or_time(case, tmp_path, text):
    (tmp_path / "q.csv").write_text(text)
    np.testing.assert_allclose(aeroloop.load(case, motion=tmp_path / "q.csv").q, Q, atol=2e-7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table("q1,q2", Q[1:]), "11 rows for 12 snapshots"),
        (table("time,q1", RUN.time - cases.STEP, Q[:, 0]), "runs from 0.008 to 0.03 s"),
        (table("step,q1", STEPS + 1, Q[:, 0]), "no row for step 5"),
        (table("time,q1", np.delete(RUN.time, 4), Q[1:, 0]), "no rows between 0.016 and 0.02"),
        (table("time,q1", RUN.time[::-1], Q[:, 0]), "does not increase"),
        (table("a,b,c", RUN.time, Q), "may be the time"),
        (table("time,q1", RUN.time, np.r_[np.nan, Q[1:, 0]]), "lacks a number in data row 1"),
    ],
)
def test_motion_that_does_not_match_is_refused(case, tmp_path, text, message):
    (tmp_path / "q.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        aeroloop.load(case, motion=tmp_path / "q.csv")


def test_a_request_keeps_the_later_motion(case, tmp_path):
    run = aeroloop.load(
        case, motion=cases.write_motion(tmp_path / "q.csv", range(30)), request=True
    )
    assert run.cp.shape[0] == len(STEPS)
    np.testing.assert_allclose(run.q, cases.motion(range(5, 30)))


def test_a_study_names_runs_by_path_or_by_table(series):
    for given in ("run.h5", {"files": "view_frames/*.vtu", "time_step": 1, "modes": "run.h5"}):
        run = load_run(validate(RunSource, given, "study", series.parent))
        np.testing.assert_allclose(run.q, Q, atol=1e-6)


@pytest.mark.parametrize(("out", "message"), [("run.h5", "is an input"), ("run.csv", "Give a .h5")])
def test_a_wrong_target_is_refused(series, cli, out, message):
    result = cli("convert", "run.h5", "--out", out)
    assert result.status == 2
    assert message in result.err


def test_inspect_describes_runs_tables_and_models(series, cli, tmp_path):
    run = json.loads(cli("inspect", "run.h5", "--json").out)
    assert (run["kind"], run["points"], run["snapshots"]) == ("run", 216, 12)
    assert (run["cp_min"], run["cp_max"]) == (CP.min(), CP.max())
    (tmp_path / "a.csv").write_text("name,x,y\na,1,\nb,2,4\n")
    facts = json.loads(cli("inspect", "a.csv", "--json").out)
    assert (facts["rows"], facts["columns"][-1], facts["means"]) == (2, "y", {"x": 1.5, "y": 4})
    model = {"job": "sizing", "plugin": "gp", "settings": {}, "about": {"rows": 9}}
    write_tree(tmp_path / "model.h5", "model", model)
    assert "rows            9" in cli("inspect", "run.h5", "model.h5").out


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.rst", b"\0\1", "ANSYS result file"),
        ("a.xyz", b"\0\1", "no format that aeroloop knows"),
        ("a.vtu", b"", "is empty"),
        ("a.h5", b"\x89HDF\r\n\x1a\n", "truncated"),
        ("a.cgns", b"junk", "a.cgns"),
        ("a.pvd", b"junk", "damaged"),
        ("a.op2", b"\4\0\0\0\3\0\0\0\4\0\0\0", "cut short"),
    ],
)
def test_a_wrong_file_gets_one_message(cli, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    result = cli("inspect", name)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert message in result.err


def test_a_run_file_keeps_its_motion_when_it_is_cut_or_retimed(tmp_path):
    aeroloop.write_run(tmp_path / "a.h5", replace(RUN, cp=CP[:8]))
    retimed = aeroloop.load(tmp_path / "a.h5", time_step=0.5)
    np.testing.assert_allclose(retimed.q, Q)
    assert (retimed.step, retimed.cp.shape[0]) == (0.5, 8)
    cut = aeroloop.load(tmp_path / "a.h5", steps=(2, 5))
    np.testing.assert_array_equal(cut.cp[:], CP[2:6])
    np.testing.assert_array_equal(cut.q, Q[2:6])


@pytest.mark.parametrize(
    "command",
    [
        "inspect run.h5 --set paths=x",
        "inspect run.h5 --set registry=x",
        "inspect run.h5 --set geometry=3",
        "convert run.h5 --set out=a --out z.h5",
    ],
)
def test_a_setting_that_is_none_gets_one_message(series, cli, command):
    result = cli(*command.split())
    assert (result.status, result.err.count("\n")) == (2, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", "LFS"),
        (b"\x1f\x8b\x08\0\0\0", "an archive"),
        (b"<!DOCTYPE html>\n<p>404</p>", "a web page"),
    ],
)
@pytest.mark.parametrize("name", ["wall", "wall.vtu", "wall.csv"])
def test_what_cannot_be_read_is_named_by_its_contents(tmp_path, content, message, name):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        aeroloop.inspect(tmp_path / name)


def test_amplitudes_are_converted_from_their_units(case, tmp_path):
    (tmp_path / "q.csv").write_text(table("h [mm],twist (deg)", Q * [1e3, 180 / np.pi]))
    np.testing.assert_allclose(aeroloop.load(case, motion=tmp_path / "q.csv").q, Q, atol=2e-7)
