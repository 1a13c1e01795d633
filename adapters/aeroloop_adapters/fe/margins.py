"""The entries of each output: every value that is, or could soon be, the worst."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from aeroloop.base.arrays import Floats, Ints
from aeroloop.data.answer import Member

from .places import Places
from .solution import Kind, Solution, patch_stresses, von_mises

# An optimizer that has derivatives also gets about this many runners-up among the stresses, if
# they reach this share of the worst.
RUNNERS_UP, NEARLY = 600, 0.75
# Displacement is watched in this many parts.
MOVING_PARTS = 6
# A stress below this share of the worst is rounding, or far too small to matter.
UNSTRESSED = 1e-6


class LinearisedValue(NamedTuple):
    """A `value`, which changes by `rates` times the change of some flattened results `at`."""

    member: Member
    value: float
    kind: Kind
    case: int
    at: Sequence[int] | Ints
    rates: Sequence[float] | Floats
    element: int = -1


def safety_factors(places: Places, found: Solution) -> Iterator[LinearisedValue]:
    for entry in stresses(places, found, places.yield_stress, runners_up=True):
        yield entry._replace(value=1 / entry.value, rates=np.divide(entry.rates, -(entry.value**2)))


def stresses(
    places: Places, found: Solution, allowable: Floats, runners_up: bool
) -> Iterator[LinearisedValue]:
    """The worst patch or beam of each part in each case, as a share of each element's allowable."""
    model, count = places.model, places.model.patches.shape[0]
    patches, beams = model.patches, np.arange(len(model.beams) if found.beam_stresses else 0)
    owners = abs(patches).argmax(axis=1) // 4 if count else np.zeros(0, int)
    elements = np.append(owners.repeat(2), len(model.quads) + beams)
    means = [patch_stresses(model, stress).reshape(-1, 3) for stress in found.stresses]
    normal = found.beam_stresses or [np.zeros((0, 1))] * len(means)
    peaks = [
        np.append(von_mises(m), abs(n).max(axis=1)) for m, n in zip(means, normal, strict=True)
    ]
    used = np.reshape(peaks, (len(means), len(elements))) / allowable[elements]
    worst = used.max(initial=0)
    most = max(4, RUNNERS_UP // len(places.members)) if runners_up and found.changes else 1
    for case, name in enumerate(model.cases):
        ranks = _ranks(places.part[elements], used[case])
        nearly = (ranks < most) & (used[case] > NEARLY * worst)
        for index in np.flatnonzero((nearly | (ranks == 0)) & (used[case] > UNSTRESSED * worst)):
            share, element = used[case, index], int(elements[index])
            if index < 2 * count:
                (xx, yy, xy), (patch, face) = means[case][index], divmod(index, 2)
                row = slice(*patches.indptr[patch : patch + 2])
                at = 6 * patches.indices[row, None] + 3 * face + np.arange(3)
                slopes = np.array([xx - yy / 2, yy - xx / 2, 3 * xy]) / peaks[case][index] ** 2
                rates = share * np.outer(patches.data[row], slopes)
            else:
                beam = index - 2 * count
                fibre = np.abs(normal[case][beam]).argmax(keepdims=True)
                at = found.stresses[case].size + beam * normal[case].shape[1] + fibre
                rates = share / normal[case][beam, fibre]
            member = places.member(element, name)
            yield LinearisedValue(
                member, share, "stresses", case, at.ravel(), rates.ravel(), element
            )


def load_factors(places: Places, found: Solution) -> Iterator[LinearisedValue]:
    for case, (name, buckles) in enumerate(zip(places.model.cases, found.buckling, strict=True)):
        owners = [None] * (len(buckles.factors) - len(buckles.owners)) + list(buckles.owners)
        for mode, owner in enumerate(owners):
            element = places.buckled(buckles.shapes[mode])
            member = places.member(element, name)
            if owner is not None:
                member = member._replace(variable=owner, bound=True)
            yield LinearisedValue(
                member, buckles.factors[mode], "buckling", case, [mode], [1], element
            )


def frequencies(found: Solution) -> Iterator[LinearisedValue]:
    for mode, hertz in enumerate(found.frequencies):
        yield LinearisedValue(Member("", "mode"), hertz, "frequencies", 0, [mode], [1])


def displacements(places: Places, found: Solution) -> Iterator[LinearisedValue]:
    """The longest nodal translation in each of the parts that move the most."""
    model = places.model
    names = [member.part for member in places.members] + ["other nodes"]
    part = np.full(len(model.quads.points), len(places.members))
    part[model.beams.ends] = places.part[len(model.quads) :, None]
    part[model.quads.cells] = model.part[:, None]
    for case, (name, moved) in enumerate(zip(model.cases, found.displacements, strict=True)):
        lengths = np.linalg.norm(moved, axis=1)
        peaks = np.flatnonzero(_ranks(part, lengths) == 0)
        for node in peaks[np.argsort(-lengths[peaks])[:MOVING_PARTS]]:
            member, direction = (
                Member("", names[part[node]], name),
                moved[node] / (lengths[node] or 1),
            )
            at = 3 * node + np.arange(3)
            yield LinearisedValue(member, lengths[node], "displacements", case, at, direction)


def readings(places: Places, found: Solution, probe: str) -> Iterator[LinearisedValue]:
    """What a probe reads in each case, with its sign."""
    factors = places.model.probes[probe].ravel()
    at = np.flatnonzero(factors)
    for case, (name, moved) in enumerate(zip(places.model.cases, found.displacements, strict=True)):
        value = float(factors @ moved.ravel())
        yield LinearisedValue(
            Member("", probe, name), value, "displacements", case, at, factors[at]
        )


def _ranks(groups: Ints, values: Floats) -> Ints:
    """Each value's place within its group, from 0 for the largest."""
    order = np.lexsort([-values, groups])
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks
