"""From a deck to a study, and from its design back to a deck."""

import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import aeroloop
from aeroloop import InputError
from aeroloop_adapters.nastran.bulk import number
from aeroloop_adapters.nastran.model import NastranModel
from aeroloop_adapters.nastran.writing import field_text
from tests.adapters.nastran.decks import METAL, TRUSS, plate, uniform_plate, write

RELATIONS = [
    *["DESVAR,1,Root,2.,1.,3.", "DESVAR,2,step,0.,-1.,1.", "DESVAR,3,tip,2.,.5,9."],
    *[
        "DLINK,1,3,,,1,1.,2,1.",
        "DVPREL1,1,PSHELL,1,T,,5.\n,1,2.",
        "DVPREL1,2,PSHELL,2,4,,,2.\n,3,1.",
    ],
]


@given(st.floats(1e-12, 1e12), st.sampled_from([8, 16]))
def test_a_field_is_rounded_up_once(value, width):
    text = field_text(value, width)
    assert len(text) <= width
    assert "." in text
    assert value * (1 - 1e-11) <= number(text) <= value * 1.001
    assert number(field_text(number(text), width)) == number(text)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("PSHELL  1       1       4.      1", "PSHELL  1       1       1.2345681"),
        ("PSHELL         1       1      4. $ é", "PSHELL         1       11.234568 $ é"),
        ("pshell, 1, 1, 4.0 , 1", "pshell, 1, 1, 1.234568 , 1"),
        ("PSHELL\t1\t1\t4.\t1", "PSHELL\t1\t1\t1.2345681"),
        (f"PSHELL* {1:16}{1:16}{'4.':>16}", f"PSHELL* {1:16}{1:16}{'1.2345678':>16}"),
        ("PSHELL,1,1,4.,1\r\n,-2.,2.", "PSHELL,1,1,1.234568,1\r\n,-.617284,.617284"),
    ],
)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig"])
def test_only_the_sized_field_changes(tmp_path, before, after, encoding):
    def text(card):
        return f"{card}\r\n$ Flügel\r\nPSHELL,2,1,4.000".encode(encoding)

    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/skin.inc").write_bytes(text(before))
    deck = write(tmp_path / "a.bdf", *METAL, *plate(), "INCLUDE 'parts/skin.inc'")
    main, part = NastranModel(deck).write_design({"PSHELL_1": 1.2345678}, tmp_path / "out")
    assert main.read_bytes() == deck.read_bytes()
    assert part.read_bytes() == text(after)
    assert (tmp_path / "parts/skin.inc").read_bytes() == text(before)


@pytest.mark.parametrize("absolute", [False, True])
def test_an_include_from_elsewhere_is_sized_too(tmp_path, absolute):
    (tmp_path / "skin.inc").write_text("PSHELL,1,1,4.\nPSHELL,2,1,4.")
    (tmp_path / "run").mkdir()
    name = tmp_path / "skin.inc" if absolute else "../skin.inc"
    deck = write(tmp_path / "run/a.bdf", *METAL, *plate(), f"INCLUDE '{name}'")
    main, _ = NastranModel(deck).write_design({"PSHELL_2": 2.5}, tmp_path / "out")
    assert NastranModel(main).variables.baseline == {"PSHELL_1": 4, "PSHELL_2": 2.5}


def test_the_users_own_deck_is_never_written_over(tmp_path):
    deck = write(tmp_path / "a.bdf", *uniform_plate())
    with pytest.raises(InputError, match="is an input"):
        NastranModel(deck).write_design({"PSHELL_1": 1}, tmp_path)


def test_desvars_become_the_variables_with_their_bounds(tmp_path):
    deck = write(tmp_path / "a.bdf", *uniform_plate(), *RELATIONS, "PLOAD2,1,.001,1101")
    study = tomllib.loads((aeroloop.init(deck, tmp_path / "s") / "study.toml").read_text())
    assert study["variables"] == {
        "Root": {"min": 1, "max": 2.5, "initial": 2},
        "step": {"min": -1, "max": 1, "initial": 0},
    }
    assert list(study["rules"].values()) == [
        "0.0 + 1.0 * Root + 1.0 * step >= 0.5",
        "0.0 + 1.0 * Root + 1.0 * step <= 9.0",
    ]
    design = {"Root": 1.5, "step": -0.25}
    (written,) = NastranModel(deck).write_design(design, tmp_path / "out")
    changed = set(written.read_text().split()) - set(deck.read_text().split())
    assert changed == {
        *("PSHELL,1,1,3.,1,,1", "PSHELL,2,1,3.25,1,,1"),
        *("DESVAR,1,Root,1.5,1.,3.", "DESVAR,2,step,-.25,-1.,1.", "DESVAR,3,tip,1.25,.5,9."),
    }
    assert (
        aeroloop.solve(written).values == aeroloop.solve(tmp_path / "s/study.toml", design).values
    )


def test_a_truss_is_sized_to_its_exact_optimum(cli, tmp_path):
    write(tmp_path / "truss.bdf", *METAL, *TRUSS)
    assert cli("init", "truss.bdf").status == 0
    assert cli("run", "truss/study.toml", "--out", "out").status == 0
    best = json.loads(Path("out/summary.json").read_text())["best"]
    assert best["inputs"] == pytest.approx({"PROD_1": 40e3 / 200, "PROD_2": 50e3 / 200}, rel=3e-3)
    again = aeroloop.solve("out/sized/truss.bdf").values
    assert again["safety_factor"] == pytest.approx(best["outputs"]["safety_factor"], rel=1e-12)
    assert again["safety_factor"] >= 1.5


def test_with_no_allowable_the_study_asks_for_one_and_keeps_the_stress(cli, tmp_path):
    write(tmp_path / "truss.bdf", METAL[0], *TRUSS)
    assert "allowable_stress" in cli("init", "truss.bdf").err
    study = tomllib.loads(Path("truss/study.toml").read_text())
    assert study["solver"]["allowable_stress"]["1"] == pytest.approx(1.5 * 50e3 / 400, rel=1e-3)
