import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aeroloop import Problem, Registry
from aeroloop.design.goal import Goal, Limit
from aeroloop.design.space import Space, Variable
from benchmarks.problems import CLASSICS
from benchmarks.search import trace

NAMES = ["pso", "lshade"]
REGISTRY = Registry.installed()


def search(name, variables, limits, respond, evaluations, seed=0):
    space = Space({f"x{i}": Variable(**variable) for i, variable in enumerate(variables)})
    limits = [Limit(f"g{i}", *next(iter(limit.items()))) for i, limit in enumerate(limits)]
    problem = Problem(space, Goal("f", limits), respond, evaluations)
    REGISTRY.create("optimizer", name).search(problem, np.random.default_rng(seed))
    return problem


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("case", CLASSICS[:2], ids=lambda case: case.name)
def test_published_optima(name, case):
    def respond(x):
        return np.array([case.respond(*row) for row in x.tolist()])

    best = search(name, case.variables, case.limits, respond, 10_000).history.best()
    assert best.violation[0] == 0
    assert best.cost[0] == pytest.approx(case.optimum, rel=0.01)


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=10)
@given(
    st.lists(st.tuples(st.floats(-1e30, 1e30), st.floats(0, 1e30)), min_size=1, max_size=3),
    st.sampled_from([0, 0.5, 1]),
    st.integers(1, 300),
)
def test_every_point_is_finite_in_bounds_and_within_the_budget(name, ranges, failing, evaluations):
    variables = [{"min": low, "max": low + width} for low, width in ranges]
    variables += [{"values": [1, 2.5]}, {"min": -1, "max": 1, "step": 0.25}]
    asked, rng = [], np.random.default_rng(0)

    def respond(x):
        asked.extend(x)
        return np.where(rng.random((len(x), 1)) < failing, np.nan, x[:, :2])

    problem = search(name, variables, [{"min": 2}], respond, evaluations)
    assert 0 < len(asked) <= evaluations
    assert problem.space.allows(np.array(asked)).all()


@pytest.mark.parametrize("case", CLASSICS[:4], ids=lambda case: case.name)
def test_the_trust_region_reaches_published_optima_in_few_solves(case):
    assert trace("trust_region", case, 1, 20)[-1] <= case.goal
