import meshio
import numpy as np
import pytest

from aeroloop import InputError, Registry
from aeroloop.base.hashing import digest
from aeroloop.plugin.solver import ask
from aeroloop_adapters.wing.aerofoil import surfaces
from tests.adapters.wing.toy_wing import TOY, toy


@pytest.fixture(scope="module")
def solver():
    return toy()


def test_an_answer_does_not_depend_on_earlier_ones(solver, tmp_path):
    solver.solve({"ribs": 1, "outer": 20}, tmp_path)
    assert solver.solve({"inner": 5}, tmp_path) == toy().solve({"inner": 5}, tmp_path)


def test_the_thin_part_is_named_critical(solver, tmp_path):
    answer = solver.solve({"outer": 1}, tmp_path)
    assert 0 < answer.values["load_factor"] < 0.1
    assert "skin, section 2 (outer)" in answer.notes["load_factor"]
    assert "rib 1 (ribs)" in solver.solve({"ribs": 1}, tmp_path).notes["load_factor"]


def test_the_worst_of_several_cases_counts(solver, tmp_path):
    single = solver.solve({}, tmp_path).values
    both = toy(cases={"cruise": {}, "pull": {"scale": 2.5}}).solve({}, tmp_path)
    for factor in ("load_factor", "safety_factor"):
        assert both.values[f"{factor}_cruise"] == pytest.approx(single[factor], rel=1e-5)
        assert both.values[factor] == pytest.approx(single[factor] / 2.5, rel=1e-5)
        assert both.notes[factor].endswith("in case pull")


def test_a_slender_wing_vibrates_as_a_beam(tmp_path):
    """Only the skin has stiffness or mass to speak of, so the section's figures are integrals."""
    x = np.linspace(0, 1, 4001) ** 2
    z = 1000 * surfaces("NACA 0015", x)[1]
    arc = np.hypot(np.diff(1000 * x), np.diff(z))
    gyration = np.sqrt(np.average(((z[1:] + z[:-1]) / 2) ** 2, weights=arc))
    wing = toy(
        planform={"semi_span": 40000, "root_chord": 1000, "tip_chord": 1000, "sweep": 0},
        aerofoil="NACA 0015",
        ribs={"stations": [0, 0.01, 0.3, 0.6, 1], "section_breaks": [2], "flange": 0},
        spars={"flange": 0},
        stringers={"count": 0},
        fuel=0,
        groups={
            "root": {"parts": ["skins 1", "spars 1", "ribs 1-2"], "baseline": 30},
            "skin": {"parts": ["skins 2"], "baseline": 3},
            "rest": {"parts": ["spars 2", "ribs 3-"], "baseline": 0.1},
        },
    )
    beam = 1.8751**2 / (2 * np.pi * 39600**2) * gyration * np.sqrt(71016 / 2823e-12)
    assert wing.solve({}, tmp_path).values["frequency"] == pytest.approx(beam, rel=0.02)


@pytest.mark.parametrize("thickness", [0, -1, 1e6, 1e-12])
def test_an_impossible_thickness_gives_no_numbers(solver, thickness, tmp_path):
    answer = ask(solver, {"outer": thickness}, tmp_path)
    assert (answer.status, answer.values) == ("failed", {})


@pytest.mark.parametrize(
    "question", [{"ribs": np.nan}, {"ribs": "3,5"}, {"ribs": True}, {"rib": 1}]
)
def test_a_question_that_is_not_for_the_wing_is_refused(solver, question, tmp_path):
    with pytest.raises(InputError, match="ribs"):
        solver.solve(question, tmp_path)


def test_another_process_can_draw_a_solve(solver, tmp_path):
    values = solver.solve({"inner": 7}, tmp_path).values
    pictures = toy().illustrate(tmp_path)
    assert [picture.image[1:4] for picture in pictures] == [b"PNG"] * 6
    mesh = meshio.read(tmp_path / "wing.vtu")
    assert {"displacement", "buckling", "mode_1", "mode_4"} <= mesh.point_data.keys()
    assert 441 / mesh.cell_data["von_mises"][0].max() == pytest.approx(values["safety_factor"])
    assert {7, 17} <= set(mesh.cell_data["thickness"][0])
    assert mesh.point_data["displacement"][mesh.points[:, 1].argmax(), 2] > 0


def test_the_fingerprint_has_what_changes_answers_and_no_more():
    plain = digest(toy("calculix").fingerprint())
    assert digest(toy("calculix", timeout=5, ccx="elsewhere").fingerprint()) == plain
    for other in (toy("calculix", fuel=1), toy("calculix", refinement=2), toy()):
        assert digest(other.fingerprint()) != plain


def test_modes_come_through_the_hook_in_metres_with_unit_mass(solver, tmp_path):
    source = Registry.installed().create("mode_shapes", "shell_fe", TOY | {"count": 6})
    modes, model = source.modes(None), solver.model
    assert modes.points[:, 1].max() == pytest.approx(4)
    assert modes.frequencies[0] == pytest.approx(solver.solve({}, tmp_path).values["frequency"])
    design = model.sized({})
    kg = 1e3 * model.quads.gather(model.quads.areas * (design.density * design.thickness)[:, None])
    generalised = np.einsum("n,anx,bnx->ab", kg, modes.translations, modes.translations)
    np.testing.assert_allclose(generalised, np.eye(6), atol=1e-3)
