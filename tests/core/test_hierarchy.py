from aeroloop import Answer
from aeroloop.execution.calls import OVER_BUDGET
from aeroloop.learning.hierarchy import Hierarchy


class Doubling:
    """A solver of y = 2x, a surrogate that starts as y = x, and its acceptance."""

    def __init__(self, budget=99):
        self.slope, self.budget, self.batches = 1, budget, []

    def solve(self, questions):
        answers = [Answer({"y": 2 * q["x"]}) for q in questions][: self.budget]
        return answers + [OVER_BUDGET] * (len(questions) - len(answers))

    def predict(self, questions):
        return [Answer({"y": self.slope * q["x"]}, "surrogate") for q in questions]

    def choose(self, questions, predictions):
        return {place: "far" for place, q in enumerate(questions) if q["x"] > 5}

    def compare(self, question, predicted, solved):
        return "" if predicted.values == solved.values else "differs"

    def learn(self, questions, answers):
        self.slope = 2
        self.batches.append([q["x"] for q in questions])


def asked(mode, job):
    solver = type("Solver", (), {"answer": staticmethod(job.solve)})
    surrogate = type("Surrogate", (), {"answer": staticmethod(job.predict), "learn": job.learn})
    hierarchy = Hierarchy(mode, surrogate, solver, job)
    return hierarchy, hierarchy.answer([{"x": x} for x in (0, 6, 1, 7)])


def test_replace_solves_only_what_is_confirmed():
    hierarchy, answers = asked("replace", Doubling())
    assert {answer.source for answer in answers} == {"surrogate"}
    assert hierarchy.confirm([{"x": 1}])[0].values == {"y": 2}
    assert [check.predicted.values for check in hierarchy.checks] == [{"y": 1}]


def test_verify_flags_disagreement_and_keeps_the_solved_value():
    _, answers = asked("verify", Doubling())
    assert [answer.values["y"] for answer in answers] == [0, 12, 2, 14]
    assert [bool(answer.doubts) for answer in answers] == [False, True, True, True]


def test_auto_learns_once_and_predicts_the_rest_anew():
    job = Doubling()
    _, answers = asked("auto", job)
    assert [answer.source for answer in answers] == ["surrogate", "solver"] * 2
    assert answers[2].values["y"] == 2
    assert job.batches == [[6, 7]]


def test_auto_past_the_budget_says_that_it_did_not_solve():
    _, answers = asked("auto", Doubling(budget=1))
    assert answers[3].source == "surrogate"
    assert "budget" in answers[3].doubts[0]
