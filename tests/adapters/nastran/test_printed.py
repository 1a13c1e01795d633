import re

import numpy as np
import pytest

from aeroloop import InputError
from aeroloop.io.loading import read_modes
from tests.adapters.surfaces.cases import f06

VALUES = np.arange(1.0, 1 + 2 * 60 * 6).reshape(2, 60, 6)


def test_results_turn_from_each_nodes_system_with_the_deck_beside_them(tmp_path):
    (tmp_path / "a.f06").write_text(f06([3, 5], VALUES))
    (tmp_path / "a.bdf").write_text("$INCLUDE 'lost'\ninclude 'C:\\old\\\n  nodes.inc'\nGRID,1\n")
    (tmp_path / "nodes.inc").write_text("GRID,60,,1.,,,7\nCORD2R,7,,0.,0.,0.,0.,1.,0.,1.")
    modes = read_modes(tmp_path / "a.f06")
    x, y, z, rx, ry, rz = VALUES[1, -1]
    assert modes.translations[1].tolist() == [VALUES[1, 0, :3].tolist(), [x, z, -y]]
    assert modes.rotations[1, 1].tolist() == [rx, rz, -ry]
    assert (modes.frequencies.tolist(), modes.masses.tolist()) == ([3, 5], [2, 2])


def test_subcases_follow_each_other(tmp_path):
    (tmp_path / "a.f06").write_text(f06([3, 5], VALUES) + f06([3, 6], -VALUES, subcase=2))
    modes = read_modes(tmp_path / "a.f06")
    assert modes.labels.tolist() == [1, 2, 3, 4]
    assert modes.translations[2, 0].tolist() == [-1, -2, -3]


@pytest.mark.parametrize("lost", [3, 9, 40, 115, 2000])
def test_a_truncated_f06_is_refused(tmp_path, lost):
    (tmp_path / "a.f06").write_text(f06([3, 5], VALUES)[:-lost])
    with pytest.raises(InputError, match="cut short"):
        read_modes(tmp_path / "a.f06")


def test_a_failed_run_is_named(tmp_path):
    (tmp_path / "a.f06").write_text(" *** USER FATAL MESSAGE 9050 (SEKRRS)\n")
    with pytest.raises(InputError, match="USER FATAL MESSAGE 9050"):
        read_modes(tmp_path / "a.f06")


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
    modes = read_modes(tmp_path / "a.pch", geometry=tmp_path / "nodes.csv")
    assert (modes.labels.tolist(), modes.points.tolist()) == ([4], [[0.5, 1, 2]])
    assert modes.rotations.tolist() == [[[4, 5, 6]]]
    assert modes.frequencies == pytest.approx([1])


def without_cycles(listing):
    return re.sub(r"CYCLES = +\S+", " " * 22, listing)


@pytest.mark.parametrize(
    "listing",
    [
        without_cycles(f06([3, 5], VALUES)),
        "     SOL 106\n" + without_cycles(f06([3, 5], VALUES)),
        "     SOL SEBUCKL\n" + f06([3, 5], VALUES),
    ],
    ids=["unstated", "nonlinear", "stated"],
)
def test_buckling_shapes_are_not_modes(tmp_path, listing):
    (tmp_path / "job").write_text(listing)
    with pytest.raises(InputError, match="only buckling shapes, not vibration modes"):
        read_modes(tmp_path / "job")


def test_an_optimisation_with_both_kinds_of_eigenvector_gives_its_modes(tmp_path):
    control = " SOL 200\n ANALYSIS = BUCK\n ANALYSIS = MODES\n"
    buckles = without_cycles(f06([0.2, 0.3], -VALUES))
    (tmp_path / "a.f06").write_text(control + buckles + f06([3, 5], VALUES, subcase=2))
    modes = read_modes(tmp_path / "a.f06")
    assert modes.frequencies.tolist() == [3, 5]
    assert "Left out the file's buckling shapes." in modes.notes


def punched(*headers):
    rows = ["$REAL OUTPUT", "         5       G      1.0E+00 2.0E+00 3.0E+00", "-CONT- 0.0 0.0 0.0"]
    return "".join(f"{t:80}\n" for header in headers for t in ["$TITLE =", *header, *rows])


def test_the_deck_tells_a_punched_buckle_from_a_preloaded_mode(tmp_path):
    eigenvector = ["$EIGENVECTOR", "$EIGENVALUE =  3.9478418E+01  MODE =     1"]
    (punch := tmp_path / "a.pch").write_text(punched(["$DISPLACEMENTS"], eigenvector))
    with pytest.raises(InputError, match="may be buckling shapes"):
        read_modes(punch)
    (tmp_path / "a.bdf").write_text("SOL 103\nCEND\nBEGIN BULK\nGRID,5")
    assert read_modes(punch).frequencies == pytest.approx([1])
    (tmp_path / "a.bdf").write_text("SOL 105\nCEND\nBEGIN BULK\nGRID,5")
    punch.write_text(punched(eigenvector))
    with pytest.raises(InputError, match="only buckling shapes"):
        read_modes(punch)


MYSTRAN = """ MYSTRAN Version 16.0.0
                    R E A L   E I G E N V A L U E S
        1       1        9.869604E+02 {}

 OUTPUT FOR EIGENVECTOR        1
                         E I G E N V E C T O R
              1        0  0.0           0.0           2.500000E-01  0.0  0.0  0.0
              2        7  0.0          -1.000000E+00  0.0           0.0  0.0  0.0
                MAX* :    0.0           0.0           2.500000E-01  0.0  0.0  0.0
"""


def test_mystran(tmp_path):
    (tmp_path / "a.bdf").write_text("GRID,1\nGRID,2,,1.,,,7\nCORD2R,7,,0.,0.,0.,0.,1.,0.,1.")
    (tmp_path / "a.F06").write_text(MYSTRAN.format("3.141593E+01 5.0E+00 2.0E+00 1.973921E+03"))
    modes = read_modes(tmp_path / "a.F06")
    assert (*modes.frequencies, *modes.masses) == pytest.approx([5, 2])
    assert modes.translations[0].tolist() == [[0, 0, 0.25], [0, 0, 1]]
    (tmp_path / "a.F06").write_text(MYSTRAN.format(""))
    with pytest.raises(InputError, match="only buckling shapes"):
        read_modes(tmp_path / "a.F06")
