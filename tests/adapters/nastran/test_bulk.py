from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aeroloop import InputError
from aeroloop.io.loading import read_modes
from aeroloop_adapters.nastran.bulk import BulkData, Line, cards
from aeroloop_adapters.nastran.grids import nodes_of


def model_of(texts):
    return nodes_of(cards(Line(text, Path("model.bdf"), n) for n, text in enumerate(texts, 1)))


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
    ("lines", "expected"),
    [
        (["CORD2C,1,,0.,0.,1.,0.,0.,2.,+", "+,1.,0.,1.", "GRID,9,1,2.,90.,3."], [0, 2, 4]),
        (["CORD2C,1,,0.,0.,1.,0.,0.,2.,+C,", "+C,1.,0.,1.", "GRID,9,1,2.,90.,3."], [0, 2, 4]),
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
def test_coordinate_systems(lines, expected):
    np.testing.assert_allclose(position(*lines), expected, atol=1e-12)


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
        read_modes(tmp_path / "model.bdf")


def test_every_card_keeps_its_fields_and_its_place(tmp_path):
    (tmp_path / "a.bdf").write_text(
        "SOL 101\nCEND\nLOAD = 2\nBEGIN BULK\ninclude 'b'\nENDDATA\nX,1"
    )
    (tmp_path / "b").write_text("$ skin\npshell,7,1,2.5-3,1\n,-.1\n", encoding="utf-16")
    deck = BulkData.read(tmp_path / "a.bdf")
    (card,) = cards(deck.bulk)
    assert deck.control[2].text == "LOAD = 2"
    assert (card.name, card.integer(0), card.real(2), card.real(8)) == ("PSHELL", 7, 0.0025, -0.1)
    assert card.real(4, blank=1.0) == card.real(20, blank=1.0) == 1
    assert [(line.path.name, line.number) for line in card.lines] == [("b", 2), ("b", 3)]
