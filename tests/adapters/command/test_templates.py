"""A program's own input and output files, with no script between."""

import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aeroloop import InputError, Registry
from aeroloop.plugin.solver import ask
from aeroloop_adapters.command.picking import _derived
from aeroloop_adapters.command.templates import _real, filled

LISTING = """\
 Total mass =  1.25D+01 kg, of which skin mass: 3.5
 iteration 1: residual 0.5
 iteration 2: residual 1.0-120
                         D I S P L A C E M E N T   V E C T O R

      POINT ID.   TYPE          T1             T2
             1      G      3.000000E+00-4.000000E+00
             2      G     -6.000000E+00   8.000000E+00
1    WING                                           MAY  4, 2020  PAGE     7
0                                                            SUBCASE 1
                         D I S P L A C E M E N T   V E C T O R
      POINT ID.   TYPE          T1             T2
             3      G      0.0            1.000000E+00
 margin of skin is 1.5
 margin of spar is 2.5
 margin of skin is 1.25
 overflow *******
 Masse: 12,5
"""


def solve(folder, outputs, deck="{t}"):
    (folder / "deck.txt").write_text(deck)
    (folder / "listing.txt").write_text(LISTING)
    command = [sys.executable, "-S", "-c", "print(open('listing.txt').read())"]
    settings = {"command": command, "templates": "deck.txt", "files": ".", "outputs": outputs}
    solver = Registry.installed().create("solver", "command", settings, folder)
    return ask(solver, {"t": 2.0}, folder / "call")


def test_results_are_picked_from_a_listing(tmp_path):
    table = {"table": "displacement vector"}
    answer = solve(
        tmp_path,
        {
            "mass": {"after": "total  mass"},
            "residual": {"after": "residual", "take": "last"},
            "x": {**table, "column": 3, "take": "abs_max"},
            "lengths": {**table, "column": "sqrt(c3^2 + c4^2)", "take": "all"},
            "margin": {"pattern": r"of (?P<name>\w+) is (\S+)", "take": "min"},
            "reserve": "margin * t",
            "cost": "mass + 1000 * t",
        },
    )
    assert answer.values == {
        "mass": 12.5,
        "residual": 1e-120,
        "x": 6,
        "lengths": [5, 10, 1],
        "margin": {"skin": 1.25, "spar": 2.5},
        "reserve": {"skin": 2.5, "spar": 5},
        "cost": 2012.5,
    }


@pytest.mark.parametrize(
    ("pick", "reason"),
    [
        ({"after": "frequency"}, "no number at 'frequency'"),
        ({"after": "overflow"}, "NaN"),
        ({"after": "mass", "file": "listing.dat"}, "listing.dat was not written"),
        ({"after": "total mass", "file": "listing.txt"}, "status 1"),
    ],
)
def test_a_result_that_is_not_there_or_is_an_old_one_fails_the_call(tmp_path, pick, reason):
    answer = solve(tmp_path, {"y": pick})
    assert (answer.status, answer.values) == ("failed", {})
    assert reason in answer.reason


@pytest.mark.parametrize(
    ("pick", "deck", "words"),
    [
        ({"after": "residual"}, "{t}", "2 numbers were found"),
        ({"after": "Masse"}, "{t}", "decimal"),
        ({"table": "displacement", "column": 9}, "{t}", "only 4 columns"),
        ({"table": "displacement"}, "{t}", "go together"),
        ({"pattern": "mass"}, "{t}", "one pair of brackets"),
        ({"after": "mass", "file": "../deck.txt"}, "{t}", "folder of the call"),
        ("2 * tt", "{t}", "'tt' is not a variable"),
        ("t", "2.0", "no template uses the variable 't'"),
        ("t", "{t}\n{thick}", "line 2, {thick}: 'thick' is not a variable"),
    ],
)
def test_a_mistake_in_the_set_up_is_named(tmp_path, pick, deck, words):
    with pytest.raises(InputError, match=words):
        solve(tmp_path, {"y": pick}, deck)


def test_only_the_placeholders_change(tmp_path):
    deck = tmp_path / "wing.bdf"
    deck.write_bytes(b"$ \xe4 {{t}} {\r\nPSHELL,{t},{a b:.2f},{t:d}\r\nPROD    {t / 3:8}{t:8}\r\n")
    assert filled(deck, {"t": 2.0, "a b": 0.1}) == (
        b"$ \xe4 {t} {\r\nPSHELL,2.,0.10,2\r\nPROD    0.666667      2.\r\n"
    )
    deck.write_text("PSHELL  1       1       {t}     1")
    with pytest.raises(InputError, match=r"Give its width: \{t:8\}"):
        filled(deck, {"t": 2.0})


@given(st.floats(-9, 9), st.sampled_from([-1, 1]))
def test_any_number_fits_a_small_field_as_a_real(power, sign):
    text = _real(value := sign * 10**power, 8)
    assert len(text) <= 8
    assert "." in text
    assert np.isclose(float(text), value, rtol=5e-3, atol=0)


def test_a_formula_pairs_named_entries_by_their_names():
    known = {"limit": {"skin": 300.0, "spar": 400.0}, "stress": {"spar": 100.0, "skin": 200.0}}
    assert _derived("limit / stress", known) == {"skin": 1.5, "spar": 4}
    assert _derived("2 * stress_ratio", known | {"stress_ratio": 3.0}) == 6
    with pytest.raises(ValueError, match="different entries"):
        _derived("limit / stress", known | {"stress": {"rib": 100.0, "skin": 200.0}})
