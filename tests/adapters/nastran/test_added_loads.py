import numpy as np
import pytest

from aeroloop import InputError, Registry
from tests.adapters.nastran.decks import uniform_plate, write
from tests.adapters.wing.toy_wing import toy

TABLE = """case,x [m],y [m],z [m],fz [kN],my [N m]
gust,{0},{1},0.001,0.2,0
Gust,{0},{2},0,0.1,3
Gear down,{0},{2},0,-0.5,0
"""


def resultant(model, name):
    case = model.cases[name]
    moments = np.cross(model.quads.points, case.forces) + case.moments
    return np.append(case.forces.sum(axis=0), moments.sum(axis=0))


def loaded_plate(folder, **settings):
    deck = write(folder / "plate.bdf", *uniform_plate(), "FORCE,1,1201,,7.,1.")
    return Registry.installed().create("solver", "shell_fe", {"model": deck, **settings}).model


@pytest.mark.parametrize("density", [0.2, 0.5])
def test_a_table_loads_the_wing_alike_on_any_mesh(tmp_path, density):
    (tmp_path / "a.csv").write_text(TABLE.format(0.9, 1.0, 1.5))
    model = toy(loads=tmp_path / "a.csv", mesh={"density": density}).model
    expected = [0, 0, 300, 200 * 1000 + 100 * 1500, -300 * 900 + 3000, 0]
    assert resultant(model, "gust") == pytest.approx(expected, abs=1e-5)
    assert resultant(model, "gear_down")[2] == pytest.approx(-500)


def test_a_file_without_grids_loads_the_decks_own(tmp_path):
    (tmp_path / "buffet.bdf").write_text("FORCE,4,1205,,2.,0.,0.,1.\nPLOAD2,4,.01,1\n")
    model = loaded_plate(tmp_path, loads=tmp_path / "buffet.bdf", loads_with="subcase_1")
    assert list(model.cases) == ["subcase_1", "buffet_4"]
    assert resultant(model, "buffet_4")[:3] == pytest.approx([7, 0, 2 + 25])


def test_a_file_with_grids_loads_by_position(tmp_path):
    cards = ["GRID,1,,600.,200.", "GRID,2,,310.,90.,5.", "FORCE,1,1,,2.,,,1.", "MOMENT,1,2,,9.,1."]
    control = ["CEND", "SUBCASE 1", "LABEL = gust", "LOAD = 1"]
    model = loaded_plate(tmp_path, loads=write(tmp_path / "b.bdf", *cards, control=control))
    assert model.cases["gust"].forces[model.node_ids == 1205].tolist() == [[0, 0, 2]]
    assert resultant(model, "gust") == pytest.approx([0, 0, 2, 409, -1200, 0], abs=1e-9)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("x,y,z,fz\n0.5,0.1,0,1\n0.6,0.1,0,1\n", "model's units and axes"),
        ("x,y,z,fz\n100,600,0,1\n", "model's units and axes"),
        ("x,y,fz\n100,100,1\n", "needs the columns"),
        ("case,x,y,z,fz\nsubcase_1,100,100,0,1\n", "already is a case"),
    ],
)
def test_a_table_that_cannot_be_meant_is_refused(tmp_path, table, message):
    (tmp_path / "a.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        loaded_plate(tmp_path, loads=tmp_path / "a.csv")
