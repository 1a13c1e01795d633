import struct
from pathlib import Path

import numpy as np
import pytest

import aeroloop
from aeroloop import InputError

SAMPLES = Path(__file__).parent / "samples"
PLATE = np.array([[x, y, 0] for y in range(3) for x in range(2)], float)
HEAD = 'VARIABLES="X" "Y" "Z" "C<sub>p</sub>"\n'
BLOCK = "0 1 0 1 0 1\n0 0 1 1 2 2\n6*0\n"
AVERAGED = [-1, -1, -2, -2, -3, -3]


def test_binary_quadrilaterals():
    run = aeroloop.load(SAMPLES / "two_cells.plt")
    np.testing.assert_allclose(run.cp[:][0], -np.arange(1, 7) / 10, atol=1e-7)
    assert run.surface.cells.tolist() == [[0, 1, 3, 2], [2, 3, 5, 4]]


def test_a_binary_file_that_is_cut_anywhere_is_refused(tmp_path):
    whole = (SAMPLES / "two_cells.plt").read_bytes()
    for length in range(9, len(whole), 13):
        (tmp_path / "a.plt").write_bytes(whole[:length])
        with pytest.raises(InputError, match="cut short"):
            aeroloop.inspect(tmp_path / "a.plt")


def packed(order, *items):
    """Whole numbers and letters as 32 bits, and pairs of a format and its numbers as they say."""
    parts = []
    for item in items:
        if isinstance(item, str):
            item = ("i", [*map(ord, item), 0])
        kind, values = item if isinstance(item, tuple) else ("i", [item])
        parts.append(struct.pack(f"{order}{len(values)}{kind}", *values))
    return b"".join(parts)


ORDERED = [0, 1, 0, 0, 0, 1, 0, 0, 2, 3, 1], [[-1, 0, -3, 0], [-2, 0, -6, 0]], []
EDGES = [0, 1, 1, 3, 3, 2, 2, 0, 3, 5, 5, 4, 4, 2]
POLYGONS = (
    [6, 1, 0, 0, 0, 1, 0, 0, 6, 7, 14, 0, 0, 2, 0, 0, 0],
    [[-1, -3], [-2, -6]],
    [*EDGES, 0, 0, 0, 0, 1, 1, 1, -1, -1, 1, -1, -1, -1, -1],
)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(("kind", "cp", "cells"), [ORDERED, POLYGONS])
def test_binary_times_that_share_a_mesh_with_values_on_cells(tmp_path, order, kind, cp, cells):
    marker, items = ("f", [299]), [1, 0, "title", 4, "X", "Y", "Z", "Cp"]
    for time in (0.5, 1):
        items += [marker, "wing", -1, 0, ("d", [time]), -1, *kind, 1, "Mach", 0, "0.8", 0]
    items += [("f", [799]), "Re", 0, "1e6", ("f", [357])]
    items += [marker, 1, 1, 1, 2, 0, 0, -1, ("d", [0] * 8), ("f", PLATE.T.ravel()), ("d", cp[0])]
    items += [*cells, marker, 1, 1, 1, 2, 0, 1, 0, 0, 0, -1, 0, ("d", [0, 0, *cp[1]])]
    (tmp_path / "wall").write_bytes(b"#!TDV112" + packed(order, *items))
    run = aeroloop.load(tmp_path / "wall")
    assert run.time.tolist() == [0.5, 1]
    assert run.cp[:].tolist() == np.outer([1, 2], AVERAGED).tolist()


def test_polygons_keep_their_area_and_their_side():
    run = aeroloop.load(SAMPLES / "polygons.dat")
    assert run.cp[:][0].tolist() == AVERAGED
    a, b, c = run.surface.points[run.surface.triangles.T]
    assert np.cross(b - a, c - a)[:, 2].tolist() == [1] * 4


def test_a_list_of_locations_and_times_in_titles(tmp_path):
    zone = "N=6 E=2 F=FEBLOCK VARLOCATION=(NODAL,NODAL,NODAL,CELLCENTERED)"
    zones = [f'ZONE T="t = {t} ms" {zone}\n{BLOCK}-1 -3\n1 2 4 3 3 4 6 5\n' for t in (2, 1)]
    (tmp_path / "a.dat").write_text(HEAD + "".join(zones))
    run = aeroloop.load(tmp_path / "a.dat")
    assert (run.time.tolist(), run.cp[:].tolist()) == ([0.001, 0.002], [AVERAGED] * 2)


def test_a_line_through_space_keeps_its_coordinates(tmp_path):
    (tmp_path / "a.dat").write_text(f"{HEAD}ZONE F=POINT\n0 0 0 1\n1 2 3 0.5\n2 1 0 0")
    points = aeroloop.load(tmp_path / "a.dat").surface.points
    assert points.tolist() == [[0, 0, 0], [1, 2, 3], [2, 1, 0]]
