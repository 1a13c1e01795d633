import json
import re

import numpy as np
import pytest

import aeroloop
from aeroloop import InputError
from aeroloop_adapters.nastran.model import NastranModel
from aeroloop_adapters.shell.analysis import Analysis
from aeroloop_adapters.shell.structure import Discretisation
from tests.adapters.nastran.decks import (
    DENSITY,
    FRAME,
    LENGTH,
    METAL,
    WIDTH,
    E,
    uniform_plate,
    write,
)

PRESSURE = "PLOAD2,1,.001,1,THRU,1200"


def sized(path, **settings):
    source = NastranModel(path, **settings)
    return source.model(source.refinement(1)).sized({})


def solved(path):
    design = sized(path)
    return design.model, Analysis(Discretisation(design.model), design).solve(modes=3)


def total_load(design):
    points, (forces,), (moments,) = design.model.quads.points, design.forces, design.moments
    return np.append(forces.sum(axis=0), (np.cross(points, forces) + moments).sum(axis=0))


def test_a_frame_agrees_with_mystran():
    """The numbers are MYSTRAN's, which gives each GRID's motion in its own axes."""
    model, found = solved(FRAME)
    moved = {
        2: [5.964142e-01, 1.984982, 7.788771e-01],
        3: [1.654463, 8.601005e-01, 1.314327],
        7: [-8.538011e-01, 1.310834, -3.423507e-01],
        9: [2.373174e-01, 2.708553, -7.493118e-01],
    }
    for grid, expected in moved.items():
        own = model.axes.get(grid - 1, np.eye(3)) @ found.displacements[0][grid - 1]
        assert own == pytest.approx(expected, rel=1e-5)
    peaks = dict(zip(model.beams.labels, abs(found.beam_stresses[0]).max(axis=1), strict=True))
    expected = {"CBAR 1": 73.56858, "CBAR 2": 130.9628, "CBAR 3": 7.178397, "CBAR 5": 126.8334}
    assert {bar: peaks[bar] for bar in expected} == pytest.approx(expected, rel=1e-5)
    assert found.frequencies[1:] == pytest.approx([89.458, 136.07], rel=0.005)


def test_an_rbe3_does_not_depend_on_the_axes_of_its_grids(tmp_path):
    (tmp_path / "a.bdf").write_text(FRAME.read_text().replace("500.,100.,300.", "500.,100.,300.,2"))
    text = (tmp_path / "a.bdf").read_text()
    assert text != FRAME.read_text()
    turned, plain = (solved(path)[1].displacements[0] for path in (tmp_path / "a.bdf", FRAME))
    np.testing.assert_allclose(turned, plain, atol=1e-9)


@pytest.mark.parametrize(
    ("shape", "moved"),
    [
        ("BAR\n,20.,50.", [-0.1342857, 0.1917714, 1.896080]),
        ("TUBE\n,30.,25.", [-0.0834369, 0.1326227, 0.2453899]),
        ("ROD\n,20.", [-0.2250906, 0.3100490, 0.6056225]),
    ],
)
def test_library_sections_agree_with_mystran(tmp_path, shape, moved):
    deck = write(
        tmp_path / "a.bdf",
        *["GRID,1", "GRID,2,,200.", "GRID,3,,200.,100.", "RBE2,2,2,123456,3", "SPC1,1,123456,1"],
        *["CBAR,1,1,1,2,0.,1.,0.", f"PBARL,1,1,,{shape}", "MAT1,1,70000.,,.3"],
        *["FORCE,1,2,,1000.,1.,1.,1.", "MOMENT,1,2,,1.+5,1.,0.,0."],
    )
    assert solved(deck)[1].displacements[0][2] == pytest.approx(moved, rel=2e-3)


@pytest.mark.parametrize("density", [1, 2])
@pytest.mark.parametrize("triangles", [0, 12])
def test_a_plate_follows_beam_theory(cli, tmp_path, triangles, density):
    write(tmp_path / "a.bdf", *uniform_plate(triangles=triangles), PRESSURE)
    printed = cli("solve", "a.bdf", "--json", "--set", f"solver.mesh.density={density}")
    found, rigidity = json.loads(printed.out)["outputs"], E * 4**3 / 12
    assert found["mass"] == pytest.approx(DENSITY * 4 * LENGTH * WIDTH)
    assert found["displacement"] == pytest.approx(0.001 * LENGTH**4 / 8 / rigidity, rel=0.02)
    omega = 3.516 * np.sqrt(rigidity / (DENSITY * 4)) / LENGTH**2
    assert found["frequency"] == pytest.approx(omega / (2 * np.pi), rel=0.02)
    # At the centre of the first element.
    stress = 6 * 0.001 * (LENGTH - 25) ** 2 / 2 / 4**2
    assert found["safety_factor"] == pytest.approx(300 / stress, rel=0.05)


@pytest.mark.parametrize("mesh", [{}, {"density": 3}, {"order": 2}, {"density": 2, "order": 2}])
@pytest.mark.parametrize(
    ("cards", "force", "centre"),
    [
        (["PLOAD4,1,1,0.,3.,3.,0."], [0, 0, 3750], [100 / 3, 25, 0]),
        (["PLOAD4,1,1101,0.,0.,3."], [0, 0, 1250], [587.5, 25, 0]),
        (["PLOAD4,1,1,2.\n,,3.,4.,0."], [3000, 4000, 0], [25, 25, 0]),
        (["LOAD,1,2.,3.,7,-1.,8", "PLOAD2,7,1.,1", "PLOAD2,8,2.,1"], [0, 0, 5000], [25, 25, 0]),
        (["PARAM,WTMASS,.5", "GRAV,1,,1.+6,0.,2."], [0, 1296, 0], [300, 100, 0]),
    ],
)
def test_loads_add_up_on_any_mesh(tmp_path, cards, force, centre, mesh):
    design = sized(write(tmp_path / "a.bdf", *uniform_plate(triangles=1), *cards), **mesh)
    assert total_load(design) == pytest.approx([*force, *np.cross(centre, force)], abs=1e-6)
    assert design.mass * design.model.mass_unit == pytest.approx(DENSITY * 4 * LENGTH * WIDTH)


def test_subcases_are_named_inherit_and_can_be_chosen(tmp_path):
    control = ["SOL 105", "CEND", "SPC = 1", "LOAD = 1", "SET 4 = 1, 2,", "  3", "TITLE = a, b,"]
    control += ["SUBCASE 1", "LABEL = 2.5 g", "subc 2", "label= -1 g", "LOAD = 2"]
    control += ["SUBCASE 3", "METHOD = 1", "STATSUB = 1"]
    deck = write(tmp_path / "a.bdf", *uniform_plate(), PRESSURE, "LOAD,2,-.4,1.,1", control=control)
    design = sized(deck)
    assert list(design.model.cases) == ["2_5_g", "minus_1_g"]
    np.testing.assert_allclose(design.forces[1], -0.4 * design.forces[0])
    assert list(sized(deck, subcases=[2]).model.cases) == ["minus_1_g"]


def test_subcases_may_name_the_same_supports_differently(tmp_path):
    control = ["CEND", "SUBCASE 1", "SPC = 2", "LOAD = 1", "SUBCASE 2", "SPC = 3", "LOAD = 2"]
    cards = [PRESSURE, "LOAD,2,-1.,1.,1", "SPCADD,2,1", "SPCADD,3,1"]
    model = sized(write(tmp_path / "a.bdf", *uniform_plate(), *cards, control=control)).model
    assert (len(model.cases), model.fixed.sum()) == (2, 30)


def test_a_safety_factor_covers_every_material_or_is_not_given(tmp_path):
    cards = [card.replace("PSHELL,2,1,4.,1,,1", "PSHELL,2,2,1.,2,,2") for card in uniform_plate()]
    deck = write(tmp_path / "a.bdf", *cards, "MAT1,2,70000.,,0.", PRESSURE)
    answer = aeroloop.solve(deck)
    assert "safety_factor" not in answer.values
    assert "MAT1 2" in answer.notes["allowable_stress"]
    found = aeroloop.solve(deck, overrides={"solver.allowable_stress.2": 100}).values
    assert found["safety_factor"] == pytest.approx(100 / found["stress"])


def test_what_is_not_used_is_named(tmp_path):
    deck = write(tmp_path / "a.bdf", *uniform_plate(), PRESSURE, "FORCE,8,1,,1.,1.", "EIGRL,1")
    deck.write_text(deck.read_text() + "CONM2,9000,1,,1.\n")
    said = aeroloop.solve(deck).notes["deck"]
    assert all(word in said for word in ("EIGRL", "load sets 8", "CONM2 and all else after"))


@pytest.mark.parametrize(
    ("added", "named"),
    [
        ("PCOMP,7\n,1,.1,0.", "PCOMP"),
        ("CHEXA,9000,7,1,2,3,4,5,6", "CHEXA"),
        ("TEMP,3,1,20.", "TEMP"),
        ("CQUAD4,9000,1,1,101,102,2,,.5", "ZOFFS"),
        ("CTRIA3,9000,1,1,101,102\n,,,1.,2.,3.", "T1 to T3"),
        ("PSHELL,7,1,1.,1,,1\n,,,1", "MID4"),
        ("PBAR,7,1,1.,1.,1.\n,0.\n,,,.5", "I12"),
        ("SPC,1,101,3,.1", "enforced displacement"),
        ("PARAM,INREL,-2", "INREL"),
        ("PARAM,LGDISP,1", "LGDISP"),
        ("PLOAD4,1,1,1.\n,,,,,LINE", "SORL"),
        ("DESVAR,1,x,1.\nDVPREL1,1,PSHELL,1,NSM\n,1,1.", "NSM"),
        ("CBUSH,9000,7,1,101,,,,0\nPBUSH,7,K,1.\n,,M,1.", "'M'"),
        ("CEND|MPC = 3", "MPC = 3"),
        ("CEND|TEMP(LOAD) = 3", r"TEMP\(LOAD\)"),
        ("CEND|STATSUB = 1", "STATSUB"),
        ("CEND|SUBCOM 4", "SUBCOM"),
        ("SOL 101|SOL 106", "SOL 106"),
    ],
)
def test_what_is_not_modelled_is_refused_by_name(tmp_path, added, named):
    deck = write(tmp_path / "a.bdf", *uniform_plate(), PRESSURE)
    after, _, lines = added.rpartition("|")
    deck.write_text(deck.read_text().replace(after or PRESSURE, f"{after or PRESSURE}\n{lines}"))
    with pytest.raises(InputError, match=f"{named}.*`command` solver"):
        aeroloop.solve(deck)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("PSHELL,2,1,4.", "PSHELL,3,1,4.", "needs PSHELL 2"),
        ("PSHELL,2,1,4.", "PSHELL,2,9,4.", "needs MAT1 9"),
        ("PSHELL,2,1,4.", "PSHELL,2,1,", "no positive T"),
        ("PSHELL,2,1,4.", "PSHELL,1,1,5.", "number of an earlier PSHELL"),
        ("CQUAD4,1,1,1,101,102,2", "CQUAD4,1,1,1,101,2,102", "CQUAD4 1, at line"),
        ("CQUAD4,1,1,1,101,102,2", "CQUAD4,1,1,1,101,102,77", "needs GRID 77"),
        ("70000.,,0.", "70000.,,", "needs a G or NU"),
        ("70000.", "nan", "'NAN' for a number"),
        (PRESSURE, f"{PRESSURE}\nGRID,8\nGRID,9,,1.\nCONROD,9,8,9,1,1.", "reaches GRID 8"),
        ("LOAD = 1", "LOAD = 5", "LOAD set 5"),
        ("SPC = 1", "SPC = 5", "SPC set 5"),
        ("SPC = 1", "SUBCASE 1\nSUBCASE 2\nSPC = 1", "subcases = [1]"),
        (PRESSURE, "FORCE   1       1201            1.      0.      0.      0,5", "a comma among"),
        (PRESSURE, "PLOAD2,1,1.,77", "shell element 77"),
        (PRESSURE, f"{PRESSURE}\nGRID,9,,1.\nRBE3,9,,9,456,1.,123,1,2", "node 9 follows"),
    ],
)
def test_a_faulty_deck_gets_its_cause(tmp_path, old, new, message):
    deck = write(tmp_path / "a.bdf", *uniform_plate(), PRESSURE)
    deck.write_text(deck.read_text().replace(old, new))
    with pytest.raises(InputError, match=re.escape(message)):
        aeroloop.solve(deck)


def test_the_wings_keys_do_not_pass_for_a_decks(tmp_path):
    deck = write(tmp_path / "a.bdf", *METAL)
    with pytest.raises(InputError, match="fuel belongs to the parametric wing"):
        aeroloop.solve(deck, overrides={"solver.fuel": 10})
    with pytest.raises(InputError, match="allowable_stress belongs to a Nastran deck"):
        aeroloop.solve(overrides={"solver.allowable_stress": 10})
