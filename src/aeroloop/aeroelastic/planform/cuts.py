"""Cuts through a mesh, which show its outline and the shape of its sections."""

import numpy as np

from ...base.arrays import Floats, Ints

FRACTIONS = np.linspace(0.01, 0.99, 50)
PROFILES = 15
BLUNT = 0.6  # of its greatest thickness; an aerofoil is thinner than this at both ends
SKEW = 0.015  # of the chord; an aerofoil's centroid lies about 0.08 ahead of its middle
FLAT = 0.003  # the mean height over the chord, below which a sheet has no outside of its own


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


def both_ways(points: Floats, triangles: Ints, sides: Ints) -> list[Floats]:
    """The `profiles` along x and those along y."""
    return [profiles(points[:, order], triangles, sides) for order in ([0, 1, 2], [1, 0, 2])]


def bulge(profile: Floats) -> int:
    """Whether the cuts through a lone sheet bulge to +z (1), to -z (-1) or not at all (0)."""
    height = np.median(profile.mean(axis=1))
    return int(np.sign(height)) if abs(height) > FLAT else 0


def chord_axis(cuts: list[Floats], one_sided: bool) -> int | None:
    """Which of two sets of cuts shows aerofoils: curved, thin at both ends and fuller at one."""
    depths = [float(np.median(abs(profile).mean(axis=1))) for profile in cuts]
    if one_sided:
        # A sheet that is bent along its span is curved there too, but has no nose.
        noses = [
            depth > FLAT and tail_end(p, 2 * SKEW) for depth, p in zip(depths, cuts, strict=True)
        ]
        return int(np.argmax(np.multiply(depths, np.abs(noses)))) if any(noses) else None
    first, second = map(_as_aerofoil, cuts)
    return None if first == second else int(second > first)


def _as_aerofoil(profile: Floats) -> tuple[bool, bool, bool]:
    """Signs of an aerofoil, strongest first. A few cuts may end bluntly, as at a tailplane."""
    depth, nosed = abs(profile).max(axis=1), bool(tail_end(profile))
    blunt = depth @ (profile[:, [0, -1]].max(axis=1) > BLUNT * depth) / max(depth.sum(), 1e-30)
    return nosed and bool(blunt < 0.15), bool(blunt < 0.5), nosed


def tail_end(profile: Floats, least: float = SKEW) -> int:
    """1 if the cuts are fuller at their start, -1 if at their end, and otherwise 0."""
    thickness = abs(profile).sum(axis=0)
    skew = thickness @ (0.5 - FRACTIONS) / max(thickness.sum(), 1e-6)
    return int(np.sign(skew)) if abs(skew) > least else 0
