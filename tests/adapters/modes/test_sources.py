import numpy as np
import pytest
import pyuff
from hypothesis import given
from hypothesis import strategies as st

import aeroloop
from aeroloop import InputError
from aeroloop_adapters.modes.bulk import model_of
from tests.adapters.surfaces.cases import f06

VALUES = np.arange(1.0, 1 + 2 * 60 * 6).reshape(2, 60, 6)


def position(*lines):
    return model_of(lines).positions()[1][-1]


@pytest.mark.parametrize(
    "lines",
    [
        ["GRID           7        0.098850.1216813-2.597-4"],
        [
            "GRID*                  7                         9.885-2      1.216813-1*A",
            "*A      -2.597D-4",
        ],
        ["grid, 7, , 0.09885, .1216813, -2.597e-4 $ comment, with commas"],
        ["GRID*,7,,0.09885,0.1216813,*", "*,-2.597-4"],
        ["GRID\t7\t\t0.09885\t.1216813-2.597-4"],
        ["GRID,7,0,0.09885,0.1216813,-2.597-4", "CBAR,1,2,3", ",4,5", "ENDDATA", "GRID,8"],
    ],
)
def test_field_layouts(lines):
    np.testing.assert_allclose(position(*lines), [0.09885, 0.1216813, -2.597e-4])


@pytest.mark.parametrize(
    ("cards", "expected"),
    [
        (["CORD2C,1,,0.,0.,1.,0.,0.,2.,+", "+,1.,0.,1.", "GRID,9,1,2.,90.,3."], [0, 2, 4]),
        (["CORD2S,1,0,0.,0.,0.,0.,0.,1.,1.,0.,0.", "GRID,9,1,2.,90.,90."], [0, 2, 0]),
        (
            [
                "GRID,9,2,1.,0.,0.",
                "CORD2R,2,1,1.,0.,0.,1.,0.,1.",
                ",2.,0.,0.",
                "CORD2R,1,,0.,0.,0.,0.,0.,1.,",
                ",0.,1.,0.",
            ],
            [0, 2, 0],
        ),
        (
            [
                "GRID,1,0",
                "GRID,2,0,1.",
                "GRID,3,0,0.,1.",
                "CORD1R,5,1,2,3",
                "GRID,9,,1.,2.,3.",
                "GRDSET,,5",
            ],
            [3, 1, 2],
        ),
    ],
)
def test_coordinate_systems(cards, expected):
    np.testing.assert_allclose(position(*cards), expected, atol=1e-12)


@given(st.sampled_from("CS"), st.floats(0.5, 3), st.floats(10, 170), st.floats(-170, 170))
def test_result_directions_are_those_in_which_the_coordinates_grow(kind, radius, first, last):
    model = model_of([f"CORD2{kind},1,,1.,2.,3.,2.,4.,3.,0.,0.,7.", "GRID,1,1"])
    model.positions()
    system, here = model.systems[1], np.array([[radius, first, last]])
    growth = system.points(here + 1e-6 * np.eye(3)) - system.points(here)
    growth /= np.linalg.norm(growth, axis=1, keepdims=True)
    np.testing.assert_allclose(system.directions(system.points(here))[0], growth, atol=1e-5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("GRID,1,4", "system 4 is used but not defined"),
        ("GRID,1,4\nCORD2R,4,4,0.,0.,0.,0.,0.,1.,1.", "through itself"),
        ("GRID,1,,1.\nGRID,1,,2.", "defined twice"),
        ("GRID    1       0       1. 2. 3.", "GRID 1 has '1. 2. 3.' for a number"),
        ("INCLUDE 'lost.inc'", "lost.inc, which is not there"),
        ("include model.bdf", "includes itself"),
    ],
)
def test_wrong_decks_say_why(tmp_path, text, message):
    (tmp_path / "model.bdf").write_text(text)
    with pytest.raises(InputError, match=rf"model\.bdf.*{message}"):
        aeroloop.read_modes(tmp_path / "model.bdf")


def test_results_turn_from_each_nodes_system_with_the_deck_beside_them(tmp_path):
    (tmp_path / "a.f06").write_text(f06([3, 5], VALUES))
    (tmp_path / "a.bdf").write_text("$INCLUDE 'lost'\ninclude 'C:\\old\\\n  nodes.inc'\nGRID,1\n")
    (tmp_path / "nodes.inc").write_text("GRID,60,,1.,,,7\nCORD2R,7,,0.,0.,0.,0.,1.,0.,1.")
    modes = aeroloop.read_modes(tmp_path / "a.f06")
    x, y, z, rx, ry, rz = VALUES[1, -1]
    assert modes.translations[1].tolist() == [VALUES[1, 0, :3].tolist(), [x, z, -y]]
    assert modes.rotations[1, 1].tolist() == [rx, rz, -ry]
    assert (modes.frequencies.tolist(), modes.masses.tolist()) == ([3, 5], [2, 2])


def test_subcases_follow_each_other(tmp_path):
    (tmp_path / "a.f06").write_text(f06([3, 5], VALUES) + f06([3, 6], -VALUES, subcase=2))
    modes = aeroloop.read_modes(tmp_path / "a.f06")
    assert modes.labels.tolist() == [1, 2, 3, 4]
    assert modes.translations[2, 0].tolist() == [-1, -2, -3]


@pytest.mark.parametrize("lost", [3, 9, 40, 115, 2000])
def test_a_truncated_f06_is_refused(tmp_path, lost):
    (tmp_path / "a.f06").write_text(f06([3, 5], VALUES)[:-lost])
    with pytest.raises(InputError, match="cut short"):
        aeroloop.read_modes(tmp_path / "a.f06")


def test_a_failed_run_is_named(tmp_path):
    (tmp_path / "a.f06").write_text(" *** USER FATAL MESSAGE 9050 (SEKRRS)\n")
    with pytest.raises(InputError, match="USER FATAL MESSAGE 9050"):
        aeroloop.read_modes(tmp_path / "a.f06")


def test_punch_with_a_table_of_nodes(tmp_path):
    lines = [
        "$TITLE   = MODE = X",
        "$EIGENVECTOR",
        "$REAL OUTPUT",
        "$EIGENVALUE =  3.9478418E+01  MODE =     4",
    ]
    lines += [
        "         5       G      1.0E+00   2.0E+00   3.0E+00",
        "-CONT-    4.0E+00 5.0E+00 6.0E+00",
    ]
    lines += [
        "         6       S      1.0E+00   0.0E+00   0.0E+00",
        "-CONT-    0.0E+00 0.0E+00 0.0E+00",
    ]
    (tmp_path / "a.pch").write_text("".join(f"{t:72}{n:8}\n" for n, t in enumerate(lines, 1)))
    (tmp_path / "nodes.csv").write_text("Node;X;Y;Z\n5;0,5;1;2\n")
    modes = aeroloop.read_modes(tmp_path / "a.pch", geometry=tmp_path / "nodes.csv")
    assert (modes.labels.tolist(), modes.points.tolist()) == ([4], [[0.5, 1, 2]])
    assert modes.rotations.tolist() == [[[4, 5, 6]]]
    assert modes.frequencies == pytest.approx([1])


def test_a_universal_file_written_by_pyuff(tmp_path):
    nodes = {"type": 15, "node_nums": [3, 1], "def_cs": [0, 0], "disp_cs": [0, 0], "color": [1, 1]}
    nodes |= {"x": [3.0, 1.0], "y": [0.0, 0.0], "z": [0.0, 0.0]}
    shape = {"type": 55, "analysis_type": 2, "data_ch": 2, "spec_data_type": 8, "data_type": 2}
    shape |= {"n_data_per_node": 3, "load_case": 1, "mode_n": 2, "freq": 7.5, "modal_m": 4.0}
    shape |= {
        "node_nums": np.array([1, 3]),
        **{f"r{n}": n * np.array([1.0, 3.0]) for n in (1, 2, 3)},
    }
    path = tmp_path / "a.unv"
    pyuff.UFF(str(path)).write_sets([nodes, shape], "overwrite")
    modes = aeroloop.read_modes(path)
    assert modes.translations[0, :, 2].tolist() == (3 * modes.points[:, 0]).tolist()
    assert (modes.frequencies.tolist(), modes.masses.tolist()) == ([7.5], [4])
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="cut short"):
        aeroloop.read_modes(path)


@pytest.mark.parametrize(
    "text",
    [
        "mode,frequency,node,x,y,z,dx,dy,dz\n1,2.5,1,0,0,0,0,0,1\n1,2.5,2,0,1,0,0,0,2\n"
        "2,4,2,0,1,0,0,0,4\n2,4,1,0,0,0,0,0,3\n",
        "Wing modes\n\nMode No.;Freq [Hz];X [m];Y [m];Z [m];UZ\n1;2,5;0;0;0;1\n;;0;1;0;2\n"
        "2;4;0;0;0;3\n;;0;1;0;4\n",
        "x y z dz_1 Mode2_T3 f1 f2\n0 0 0 1 3 2.5 4\n0 1 0 2 4 2.5 4\n",
    ],
)
def test_tables_long_and_wide(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    modes = aeroloop.load(tmp_path / "a.csv")
    assert modes.translations[..., 2].tolist() == [[1, 2], [3, 4]]
    assert (modes.points[:, 1].tolist(), modes.frequencies.tolist()) == ([0, 1], [2.5, 4])
    assert len(aeroloop.read_table(tmp_path / "a.csv").frame) in (2, 4)


def test_a_table_of_designs_is_not_taken_for_modes(tmp_path):
    (tmp_path / "a.csv").write_text("x,y,z,mass\n1,2,3,4\n")
    assert aeroloop.inspect(tmp_path / "a.csv")["kind"] == "table"
    with pytest.raises(InputError, match="a table with the columns x, y, z, mass, not mode shapes"):
        aeroloop.read_modes(tmp_path / "a.csv")


def test_a_mode_without_a_frequency_does_not_inherit_one(tmp_path):
    (tmp_path / "a.csv").write_text("mode,node,frequency,dz,twist\n1,1,2.5,1,0\n2,1,,1,0\n")
    facts = aeroloop.inspect(tmp_path / "a.csv")
    assert facts["frequencies"] == [2.5, None]
    assert "Left out the columns twist." in facts["notes"]
