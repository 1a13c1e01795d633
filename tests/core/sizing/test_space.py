import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aeroloop.design.goal import Goal, Limit
from aeroloop.design.rules import parse_rule
from aeroloop.design.space import Space, Variable

NAMES = ["a", "skin 1", "µ"]


def test_gauges_are_the_decimals_that_were_typed():
    space = Space({"a": Variable(min=0.1, max=0.75, step=0.1), "b": Variable(values=[4, 1.2, 2])})
    x = np.array([[0.31, 1.7], [9.0, 1.5]])
    assert space.round(x).tolist() == [[0.3, 2.0], [0.7, 1.2]]
    assert space.shift(space.round(x), np.array([[1, 1], [1, -1]])).tolist() == [
        [0.4, 4],
        [0.7, 1.2],
    ]


def test_a_sample_is_a_latin_hypercube():
    x = Space({name: Variable(min=0, max=20) for name in "ab"}).sample(20, np.random.default_rng(0))
    assert np.sort(x.astype(int), axis=0).T.tolist() == [list(range(20))] * 2


def test_a_small_grid_gives_each_design_once():
    space = Space({"a": Variable(values=[1, 2]), "b": Variable(min=3, max=3)})
    assert sorted(space.sample(9, np.random.default_rng(0)).tolist()) == [[1, 3], [2, 3]]


def test_rules_that_chance_never_meets_are_still_sampled():
    names = [f"t{i}" for i in range(12)]
    rules = parse_rule(" >= ".join(names), names)
    space = Space({name: Variable(min=1, max=10) for name in names}, rules)
    x = space.sample(10, np.random.default_rng(0))
    assert len(x) == 10
    assert (np.diff(x) <= 0).all()


@pytest.mark.parametrize(
    ("text", "margins"),
    [
        ("a <= 'skin 1' <= 2 * µ", [1, 5]),
        ("-a + a^3 >= max(1, µ, 2) / sqrt(µ)", [4]),
    ],
)
def test_rules(text, margins):
    assert [rule(np.array([[2.0, 3, 4]]))[0] for rule in parse_rule(text, NAMES)] == margins


def test_a_rule_met_exactly_on_gauges_is_met_unless_strict():
    variables = {name: Variable(min=0, max=1, step=0.1) for name in "ab"}
    allowed = [
        Space(variables, parse_rule(f"a + b {sign} 0.3", "ab")).allows(np.array([[0.1, 0.2]]))[0]
        for sign in ("<=", "<")
    ]
    assert allowed == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("open('x') > 1", "not allowed"),
        ("a.real > 1", "not allowed"),
        ("a != 1", "must compare"),
        ("A > 1", "Did you mean 'a'"),
        ("skin 1 > a", "put quotes"),
        ("-" * 1900 + "a > 1", "not a formula"),
        ("a + " * 600 + "a > 1", "2000 characters"),
    ],
)
def test_bad_rules_say_why(text, message):
    with pytest.raises(ValueError, match=message):
        parse_rule(text, NAMES)


@given(
    st.recursive(
        st.sampled_from(["a", "µ", "2", "0.5"]),
        lambda part: st.builds("({} {} {})".format, part, st.sampled_from("+-*"), part),
    )
)
def test_rules_agree_with_python(formula):
    (rule,) = parse_rule(f"{formula} >= 0", NAMES)
    expected = eval(formula.replace("µ", "4.0").replace("a", "1.5"))
    assert rule(np.array([[1.5, 0, 4]]))[0] == pytest.approx(expected)


def test_ranking_and_the_penalty_cost():
    limits = [Limit("safety", "min", 1.15)]
    y = np.array([[10_600, 1.2], [10_000, 1.0], [10_290, 1.15], [9_000, 0.5], [np.nan, np.nan]])
    assert Goal("mass", limits).assess(y, y).order().tolist() == [2, 0, 1, 3, 4]
    cost = Goal("mass", limits, target=10_500).assess(y, y).cost
    np.testing.assert_allclose(cost[:3], [1000, 1000 + 10_000 / 10_500, 0.98])
