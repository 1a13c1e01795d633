"""What a moving surface tells about its motion: x(t) = rest + q(t) . modes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.errors import InputError
from ..base.progress import track
from ..data.surface import Surface

Positions = Callable[[int], Floats]

MOST_MISFIT = 0.1  # of the motion; a rigid turn of 10 degrees is nearly this far from linear
PRINTED = 2e-6  # the error of coordinates with seven digits, as a share of the largest


def amplitudes(positions: Positions, count: int, rest: Floats, modes: Floats) -> Floats:
    """Fit the modes to each snapshot."""
    from scipy import linalg

    basis = modes.reshape(len(modes), -1)
    lengths = np.linalg.norm(basis, axis=1)
    gram = basis @ basis.T
    if not lengths.all() or np.linalg.cond(gram / np.outer(lengths, lengths)) > 1e8:
        raise InputError(
            "the modes cannot be told apart on this surface. Select fewer, or give --motion."
        )
    factors = linalg.cho_factor(gram)
    q, moved, missed = np.empty((count, len(modes))), np.empty(count), np.empty(count)
    with track("Recovering the motion", count) as advance:
        for row in range(count):
            displacement = (positions(row) - rest).ravel()
            projection = basis @ displacement
            q[row] = linalg.cho_solve(factors, projection)
            moved[row] = displacement @ displacement
            missed[row] = moved[row] - q[row] @ projection
            advance(1)
    if (share := _misfit(missed.max(), moved.max(), rest)) > MOST_MISFIT:
        raise InputError(
            f"the modes leave {share:.0%} of the surface's motion unexplained. Give the modes of "
            "this run, and the surface at rest as --geometry."
        )
    return q


def explained(positions: Positions, q: Floats, surface: Surface, at_rest: bool) -> Surface:
    """Check known amplitudes against the surface, and find from them what the surface lacks.

    That is its shape at rest, and its modes, as far as the motion varies enough to show them.
    """
    rows = _telling(q)
    seen = np.array([(positions(row) - surface.points).ravel() for row in rows])
    known = q[rows] if at_rest else q[rows] - q[rows].mean(axis=0)
    moved = seen if at_rest else seen - seen.mean(axis=0)
    if surface.modes is None:
        scales = abs(q).max(axis=0) + 1e-300
        modes, _, rank, _ = np.linalg.lstsq(known / scales, moved, rcond=1e-3)
        modes /= scales[:, None]
    else:
        modes, rank = surface.modes.reshape(len(surface.modes), -1), q.shape[1]
    missed = ((moved - known @ modes) ** 2).sum(axis=1).max()
    if (share := _misfit(missed, (moved**2).sum(axis=1).max(), surface.points)) > MOST_MISFIT:
        raise InputError(
            f"the motion table misses the surface's own motion by {share:.0%}. Check its scale and "
            "the order of its columns, and whether its rows are a step early or late."
        )
    # Without a snapshot to spare, any motion would fit, and nothing would have been checked.
    if surface.modes is None and (rank < q.shape[1] or len(rows) <= rank + (not at_rest)):
        return surface
    shift = 0 if at_rest else (seen - q[rows] @ modes).mean(axis=0).reshape(-1, 3)
    return replace(surface, points=surface.points + shift, modes=modes.reshape(rank, -1, 3))


def _telling(q: Floats) -> Ints:
    """A few rows: those whose amplitudes differ most, and others spread through the run."""
    from scipy import linalg

    scaled = np.column_stack([q / (abs(q).max(axis=0) + 1e-300), np.ones(len(q))])
    pivots = linalg.qr(scaled.T, mode="r", pivoting=True)[1][: scaled.shape[1]]
    return np.union1d(pivots, (np.arange(8) * 0.618 % 1 * len(q)).astype(int))


def _misfit(missed: float, moved: float, points: Floats) -> float:
    """The share of the motion that is missed, from two sums of squares, less the round-off."""
    noise = points.size * (PRINTED * abs(points).max()) ** 2
    return float(np.sqrt(max(missed - noise, 0) / max(moved, noise)))
