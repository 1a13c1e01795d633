"""A problem of two variables, with its optimum in closed form."""

LIGHTEST = 2 * 6**0.5  # of a + 2 b with a b >= 3


def bar(design):
    a, b = design.values()
    return {"mass": a + 2 * b, "strength": a**2, "stiffness": a * b}


def logged(calls, solve=bar):
    def solver(design):
        calls.append(tuple(design.values()))
        return solve(design)

    return solver
