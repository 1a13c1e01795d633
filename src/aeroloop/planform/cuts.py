"""Cuts through a mesh, which show its outline and the shape of its sections."""

import numpy as np

from ..arrays import Floats, Ints

FRACTIONS = np.linspace(0.01, 0.99, 50)
PROFILES = 15


def crossings(points: Floats, triangles: Ints, stations: Floats) -> tuple[Ints, Ints, Floats]:
    """Where edges cross the planes y = `stations`: each one's station, triangle and point."""
    y = points[:, 1]
    ends = np.stack([triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()])
    inner, outer = np.where(y[ends[0]] < y[ends[1]], ends, ends[::-1])
    first = np.searchsorted(stations, y[inner])
    cuts = np.searchsorted(stations, y[outer], side="right") - first
    edge = np.repeat(np.arange(len(cuts)), cuts)
    station = first[edge] + np.arange(len(edge)) - (np.cumsum(cuts) - cuts)[edge]
    start = points[inner[edge]]
    run = points[outer[edge]] - start
    reach = (stations[station] - start[:, 1])[:, None]
    return station, edge // 3, start + run * reach / np.maximum(run[:, 1:2], 1e-30)


def profiles(points: Floats, triangles: Ints, sides: Ints) -> Floats:
    """The thickness of some cuts along x, over their length, as (cuts, `FRACTIONS`).

    `sides` is 1 for a triangle that faces +z, and -1 for one that faces -z. A cut through one side
    alone gives that side's height over the line between its ends.
    """
    y = points[triangles, 1]
    stations = y.min() + np.ptp(y) * (np.arange(PROFILES) + 0.5) / PROFILES
    station, triangle, crossed = crossings(points, triangles, stations)
    order = np.lexsort((crossed[:, 0], station))
    station, side, (x, _, z) = station[order], sides[triangle[order]], crossed[order].T
    found = []
    for cut in (station == number for number in np.unique(station)):
        if (length := np.ptp(x[cut])) > 0:
            at = x[cut][0] + length * FRACTIONS
            ends = np.flatnonzero(cut)[[0, -1]]
            faces = (np.flatnonzero(cut & (side == sign)) for sign in (1, -1))
            lines = (face if face.size else ends for face in faces)
            top, bottom = (np.interp(at, x[line], z[line]) for line in lines)
            found.append((top - bottom) / length)
    return np.array(found or [0 * FRACTIONS])
