"""Whether a time step can be trusted: its residual, and the velocity that TAU gave the wall."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import SolveError

# Backward differences of first, second and third order, from the newest position to the oldest.
DIFFERENCES = np.array([[1, -1, 0, 0], [3 / 2, -2, 1 / 2, 0], [11 / 6, -3, 3 / 2, -1 / 3]])
VELOCITY_TOLERANCE = 0.25  # TAU moves the wall by a spline through only some of its points


def residuals(folder: Path) -> Floats:
    """The residuals of the last time step, from TAU's convergence history."""
    files = sorted(folder.glob("*.monitor.*dat"), key=lambda path: path.stat().st_mtime_ns)
    text = files[-1].read_text(encoding="utf-8", errors="replace") if files else ""
    header = re.search(r"(?m)^VARIABLES\s*=(.*)", text)
    names = re.findall(r'"([^"]*)"', header[1].lower()) if header else []
    column = next((names.index(name) for name in ("rrho", "residual") if name in names), None)
    lines = (line.split() for line in text[header.end() if header else 0 :].splitlines())
    rows = [row for row in lines if len(row) == len(names) and re.match(r"[-.\d]", "".join(row))]
    if column is None or "thistime" not in names or not rows:
        raise SolveError(
            f"{folder} has no monitor file with `thistime` and a residual, so convergence cannot "
            "be checked. Add them to `Monitoring values`, or set drop = 0."
        )
    clock = names.index("thistime")
    return np.array([row[column] for row in rows if row[clock] == rows[-1][clock]], float)


def shows_velocity(fields: Iterable[Floats], q: Floats, modes: Floats, time_step: float) -> bool:
    """Whether one of the (N,) fields is the wall's velocity after the motion `q` (T, M) from rest.

    The fields' names are not relied on, and only the axis of the largest motion is looked at.
    """
    q = np.vstack([np.zeros((3, q.shape[1])), q]) / time_step
    rates = np.diff(q, axis=0)
    squares = np.einsum("tm,mna,tn->ta", rates, np.einsum("mpa,npa->mna", modes, modes), rates)
    if not squares.max() > 0:
        return True
    expected = DIFFERENCES @ q[:-5:-1] @ modes[:, :, squares.max(axis=0).argmax()]
    errors = (np.linalg.norm(expected - field, axis=1).min() for field in fields)
    return any(error < VELOCITY_TOLERANCE * np.sqrt(squares.max()) for error in errors)
