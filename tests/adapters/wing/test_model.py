import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from aeroloop import InputError, Registry
from aeroloop.data.quads import STRESS_POINTS
from aeroloop.data.shell_model import rigid_motions
from aeroloop.plugin.solver import ask
from aeroloop_adapters.fe.serendipity import SerendipityMesh
from aeroloop_adapters.wing.aerofoil import surfaces
from aeroloop_adapters.wing.settings import Ordinates
from tests.adapters.wing.toy_wing import TOY, toy

NOTHING = {"pressure": [], "forces": [], "gravity": 0}


def resultant(model, forces):
    return (rigid_motions(model.quads.points) * forces).sum(axis=(1, 2))


def test_naca_23015_matches_its_published_shape():
    x = np.linspace(0, 1, 2001)
    lower, upper = surfaces("NACA 23015", x)
    assert (upper - lower).max() == pytest.approx(0.15, abs=1e-4)
    assert x[(upper - lower).argmax()] == pytest.approx(0.3, abs=0.005)
    assert x[(upper + lower).argmax()] == pytest.approx(0.15, abs=0.002)
    assert (upper + lower).max() / 2 == pytest.approx(0.0184, abs=1e-4)
    assert np.mean(surfaces("naca2412", np.array([0.4]))) == pytest.approx(0.02)


def test_a_table_of_ordinates_gives_the_same_wing():
    x = np.linspace(0, 1, 25) ** 2
    lower, upper = surfaces("NACA 23015", x)
    table = Ordinates(x=tuple(x), upper=tuple(upper), lower=tuple(lower))
    np.testing.assert_allclose(
        toy(aerofoil=table).model.quads.points, toy().model.quads.points, atol=0.1
    )


def test_the_default_wing_has_the_papers_parts_and_variables():
    model = Registry.installed().create("solver", "shell_fe", {"mesh": {"density": 0.2}}).model
    owners = {p.name: next(iter(p.thickness)) for p in model.parts if "flange" not in p.name}
    assert len(owners) == 11 + 6 * 4
    assert len({part.name for part in model.parts}) == len(model.parts)
    assert [owners[f"rib {i}"] for i in range(1, 12)] == ["P1"] * 2 + ["P2"] * 2 + ["P3"] * 7
    assert [owners[f"upper skin, section {i}"] for i in (1, 2, 3, 4)] == ["P6", "P7", "P8", "P8"]
    assert [owners[f"rear spar, section {i}"] for i in (1, 2, 4)] == ["P4", "P5", "P5"]
    assert [owners[f"lower stringers, section {i}"] for i in (1, 2, 4)] == ["P9", "P10", "P10"]
    assert model.sized({}).mass == pytest.approx(10.853, rel=0.01)


@settings(max_examples=10)
@given(
    st.integers(0, 5),
    st.floats(-30, 40),
    st.sampled_from([0, 30, 200]),
    st.floats(0.1, 0.9),
    st.sampled_from([1, 2]),
)
def test_any_wing_is_one_piece_that_carries_its_exact_loads(stringers, sweep, flange, end, order):
    groups = {k: v for k, v in TOY["groups"].items() if stringers or k != "stringers"}
    cases = {
        "pressure": NOTHING | {"pressure": [{"end": end, "bar": 0.2}]},
        "aileron": NOTHING | {"forces": [{"newtons": 3000, "station": end, "offset": 200}]},
        "weight": NOTHING | {"gravity": 2, "scale": 1.5},
    }
    model = toy(
        planform=TOY["planform"] | {"sweep": sweep},
        stringers=TOY["stringers"] | {"count": stringers},
        spars={"flange": flange},
        mesh={"density": 0.4, "order": order},
        groups=groups,
        cases=cases,
    ).model
    cells, points = model.quads.cells, model.quads.points
    links = sparse.coo_array(
        (np.ones(cells.size), (cells[:, 0].repeat(len(cells.T)), cells.ravel()))
    )
    links.resize(len(points), len(points))
    assert sparse.csgraph.connected_components(links)[0] == 1
    assert len(np.unique(points.round(3), axis=0)) == len(points)

    design = model.sized({})
    pressure, aileron, weight = (resultant(model, forces) for forces in design.forces)
    assert pressure[2] == pytest.approx(0.02 * 4000 * end * (2000 - 300 * end))
    y = 4000 * end
    x = 500 + y * np.tan(np.radians(sweep)) + 0.4 * (2000 - 600 * end) + 200
    np.testing.assert_allclose(aileron, [0, 0, 3000, 3000 * y, -3000 * x, 0], atol=1e-3)
    assert weight[2] == pytest.approx(-3 * 9806.65 * design.mass)


def test_the_support_measures_rigid_motion_in_every_program():
    model = toy().model
    mesh = SerendipityMesh(model)
    assert model.quads.points[model.ties.any(axis=(0, 1, 3)), 1].max() == pytest.approx(300)
    rigid = np.pad(rigid_motions(mesh.points), [(0, 0), (0, 0), (0, 3)]).reshape(6, -1)
    assert np.linalg.matrix_rank(mesh.constraints() @ rigid.T) == 6


@pytest.mark.parametrize("density", [0.2, 1.3])
def test_stress_patches_do_not_depend_on_the_mesh(density):
    def mean_stations(model):
        stations = model.quads.points[model.quads.cells, 1]
        return model.patches @ (stations @ model.quads.shapes(*[STRESS_POINTS] * 2).T).ravel()

    np.testing.assert_allclose(
        mean_stations(toy(mesh={"density": density}).model), mean_stations(toy().model), atol=1e-6
    )


@pytest.mark.parametrize(
    "change",
    [
        {"spars": {"front": 0.7}},
        {"spars": {"flange": 600}},
        {"stringers": {"height": 200}},
        {"ribs": {"stations": [0, 0.5, 0.9], "section_breaks": [2]}},
        {"ribs": {"stations": [0, 0.5, 1]}},
        {"ribs": {"stations": []}},
        {"support": 5000},
        {"aerofoil": "NACA 2400"},
    ],
)
def test_an_impossible_geometry_fails_with_its_reason(change, tmp_path):
    answer = ask(toy(**change), {}, tmp_path)
    assert (answer.status, answer.values) == ("failed", {})
    assert answer.reason.startswith("impossible geometry: ")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"groups": {"a": {"parts": ["skins"], "baseline": 1}}}, "no variable gives"),
        ({"groups": {"a": {"parts": ["skinz 1"], "baseline": 1}}}, "Did you mean 'skins'"),
        ({"groups": TOY["groups"] | {"a": {"parts": ["rib 9"], "baseline": 1}}}, "has no rib 9"),
        ({"groups": TOY["groups"] | {"a": {"parts": ["Rib 2"], "baseline": 1}}}, "ribs and in a"),
        ({"aerofoil": "RAE 2822"}, "no NACA"),
        ({"cases": {"idle": NOTHING}}, "no load"),
        ({"mesh": {"density": 20}, "stringers": {"count": 40, "flange": 5}}, "Lower mesh.density"),
    ],
)
def test_bad_settings_are_refused(change, message, tmp_path):
    with pytest.raises(InputError, match=message):
        toy(**change).solve({}, tmp_path)
