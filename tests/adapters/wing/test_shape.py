"""Kink, twist, aerofoil files, and a variable for each member."""

import numpy as np
import pytest

from aeroloop import InputError, Registry, SolveError
from aeroloop.base.hashing import digest
from aeroloop_adapters.wing.aerofoil import surfaces
from aeroloop_adapters.wing.aerofoil_file import read_aerofoil
from tests.adapters.wing.toy_wing import TOY, toy

X = (1 - np.cos(np.linspace(0, np.pi, 41))) / 2
LOWER, UPPER = (np.column_stack([X, side]) for side in surfaces("NACA 2412", X))
SELIG = np.vstack([UPPER[::-1], LOWER[1:]])


def lines(points, gap="  "):
    return "".join(gap.join(f"{value:.6f}" for value in row) + "\n" for row in points)


FILES = {
    "Selig": "NACA 2412\n" + lines(SELIG),
    "lower side first, no title": lines(SELIG[::-1], "\t"),
    "Lednicer": f" NACA 2412\n  41.  41.\n\n{lines(UPPER)}\n{lines(LOWER)}",
    "Lednicer in per cent": f"2412\n41 41\n\n{lines(100 * UPPER)}\n{lines(100 * LOWER)}",
    "labelled sides": f"Upper side\nx y\n{lines(UPPER)}Lower side\nx y\n{lines(LOWER)}",
    "from the nose and back": lines(np.vstack([UPPER, LOWER[::-1]])),
    "spreadsheet": "\ufeffX;Y\r\n" + lines(SELIG, ";").replace(".", ",").replace("\n", ";\r\n"),
    "CAD curve in mm": lines(np.pad(250 * SELIG, ((0, 0), (0, 1))), ","),
    "x, upper and lower": "x yu yl\n" + lines(np.column_stack([UPPER, LOWER[:, 1]])),
    "MSES, with remarks": f"N\n-2.0 3.0 -2.5 3.5\n{lines(SELIG)}\nThickness 12 %\n",
}


@pytest.mark.parametrize("form", FILES)
def test_an_aerofoil_file_gives_its_section_in_any_usual_form(form, tmp_path):
    (tmp_path / "section.dat").write_text(FILES[form], "utf-8", newline="")
    x = np.linspace(0, 1, 200)
    found = surfaces(read_aerofoil(tmp_path / "section.dat"), x)
    np.testing.assert_allclose(found, surfaces("NACA 2412", x), atol=1e-4)


def test_a_blunt_trailing_edge_is_closed_behind_the_box(tmp_path):
    gap = np.outer(X, [0, 0.004])
    (tmp_path / "blunt.dat").write_text(lines(np.vstack([(UPPER + gap)[::-1], LOWER - gap])))
    lower, upper = surfaces(read_aerofoil(tmp_path / "blunt.dat"), X)
    np.testing.assert_allclose(upper[X < 0.9], (UPPER + gap)[X < 0.9, 1], atol=1e-5)
    assert upper[-1] == pytest.approx(lower[-1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("RAE 2822\n", "too few"),
        (lines(SELIG[:-15]), "one side ends at"),
        (lines(UPPER), "one side ends at"),
        (lines(SELIG[:9]) + "0.8 O.02\n" + lines(SELIG[10:]), "line 10"),
        (lines(SELIG) + lines(SELIG), "turns back"),
        (lines(SELIG * [1, 100]), "same unit"),
    ],
)
def test_a_damaged_aerofoil_file_is_refused(text, message, tmp_path):
    (tmp_path / "bad.dat").write_text(text)
    with pytest.raises(InputError, match=f"bad.dat: .*{message}"):
        read_aerofoil(tmp_path / "bad.dat")


def test_the_file_lies_beside_the_study_and_counts_by_its_section(tmp_path):
    def fingerprint(text):
        (tmp_path / "own.dat").write_text(text)
        wing = TOY | {"aerofoil": "own.dat"}
        return digest(
            Registry.installed().create("solver", "shell_fe", wing, tmp_path).fingerprint()
        )

    assert fingerprint(FILES["Selig"]) == fingerprint(FILES["Lednicer"])
    assert fingerprint(FILES["Selig"]) != fingerprint(lines(SELIG * [1, 1.1]))


def test_the_edges_follow_kink_sweep_dihedral_and_twist():
    kinked = {"kink": 0.5002, "kink_chord": 1500, "inner_sweep": 0, "inner_dihedral": 0}
    planform = TOY["planform"] | kinked | {"sweep": 45, "dihedral": 10, "twist": -6}
    points = toy(planform=planform, aerofoil="NACA 0012").model.quads.points
    stations = {0: (500, 0, 2000, 0), 2000: (500, 0, 1500, -3), 4000: (2500, 352.654, 1400, -6)}
    for y, (x, z, chord, twist) in stations.items():
        section = points[np.isclose(points[:, 1], y)][:, [0, 2]]
        aft = chord * np.array([np.cos(np.radians(twist)), -np.sin(np.radians(twist))])
        ends = section[(section @ aft).argsort()[[0, -1]]]
        np.testing.assert_allclose(ends, np.outer([-0.25, 0.75], aft) + np.array([x, z]), atol=1e-2)


def test_the_section_blends_into_that_of_the_tip():
    thick, thin, both = (
        toy(
            aerofoil=root, tip_aerofoil=tip, stringers={"count": 1, "height": 30}
        ).model.quads.points
        for root, tip in (("0018", None), ("0010", None), ("0018", "0010"))
    )
    depths = [[p[p[:, 1] == y, 2].max() for y in (0, 2000, 4000)] for p in (thick, thin, both)]
    assert depths[2] == pytest.approx([depths[0][0], np.mean(depths[:2], 0)[1], depths[1][2]])


def test_a_kink_needs_its_chord_and_a_rib():
    with pytest.raises(InputError, match="kink_chord"):
        toy(planform=TOY["planform"] | {"kink": 0.37})
    with pytest.raises(SolveError, match=r"add 0\.37 to ribs\.stations"):
        _ = toy(planform=TOY["planform"] | {"kink": 0.37, "kink_chord": 1500}).model


def test_each_member_in_each_bay_can_be_a_variable():
    kinds = [f"{side} {kind}" for side in ("upper", "lower") for kind in ("skin", "stringers")]
    groups = {
        kind.replace(" ", "_"): {"parts": [kind], "baseline": 5, "each": True}
        for kind in ["rib", "front spar", "rear spar", *kinds]
    }
    wing = {"ribs": {"section_breaks": "all"}, "groups": groups, "mesh": {"density": 0.1}}
    model = Registry.installed().create("solver", "shell_fe", wing).model
    owners = {part.name: next(iter(part.thickness)) for part in model.parts}
    assert len(model.baseline) == 71
    assert (owners["rib 11"], owners["upper skin, section 7"]) == ("rib_11", "upper_skin_7")
