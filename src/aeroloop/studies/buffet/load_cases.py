"""The critical instants of the responses, as a few balanced load cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from ...aeroelastic.loads import unit_forces
from ...aeroelastic.record import Record
from ...aeroelastic.spline.placement import nodes_of
from ...aeroelastic.stations import KINDS
from ...base.arrays import Floats
from ...data.run import blocks
from ...io.load_files import NodalLoads, lumped, write_forces
from .buffet_loads import BuffetLoads, Gauges, Spread

CRITICAL = 0.02  # of all instants: those at which a load is highest
COVERED = 0.05  # a case that comes this near to a design peak stands for it
SLIGHT = 0.05  # of the largest swing of its kind: shortfalls of smaller loads count for less


@dataclass(frozen=True)
class CriticalInstant:
    """The mean of the instants at which one load is highest, scaled to that load's design peak.

    A periodic response repeats one instant. In a random one, the mean keeps the loads that go with
    the peak and drops those that happened to be there.

    Attributes:
        column, sign: That load among the 3 S, and whether it is its highest or its lowest value.
        response: The position of the response in the summary.
        spread: The statistics of that response's loads.
        swing: (3 S,) the fluctuating part of this case's loads.
        pressures: (2, N) the same two parts of the pressure.
        acceleration: (M,) of the modes.
    """

    column: int
    sign: int
    response: int
    spread: Spread
    swing: Floats
    pressures: Floats | None = None
    acceleration: Floats | None = None

    def name(self, number: int) -> str:
        return f"buffet_{number + 1}"


def critical_cases(
    found: BuffetLoads, record: Record, pressure: float, response: int, most: int
) -> list[CriticalInstant]:
    """Choose the instants of one response, among those whose pressure was kept."""
    kept = record.part(len(record.q) - record.cp.shape[0])
    loads, spread = found.gauges.loads(kept, pressure), found.loads
    count, candidates, mixes = max(round(CRITICAL * len(loads)), 1), [], {}
    for sign, peaks in ((1, spread.above), (-1, spread.below)):
        for column in map(int, np.flatnonzero(np.ptp(loads, axis=0) * peaks)):
            mix = np.full(len(loads), -1 / len(loads))
            mix[np.argsort(sign * loads[:, column])[-count:]] += 1 / count
            mix *= peaks[column] / abs(mix @ loads[:, column])
            mixes[column, sign] = mix
            candidates.append(CriticalInstant(column, sign, response, spread, mix @ loads))
    chosen = covering(candidates, most)[0]
    weights = np.array(
        [np.full(len(loads), 1 / len(loads)), *(mixes[c.column, c.sign] for c in chosen)]
    )
    fields = pressure * reduce(np.add, (weights[:, rows] @ cp for rows, cp in blocks(kept.cp)))
    return [
        replace(case, pressures=fields[[0, row]], acceleration=weights[row] @ kept.acceleration)
        for row, case in enumerate(chosen, 1)
    ]


def covering(cases: Sequence[CriticalInstant], most: int) -> tuple[list[CriticalInstant], float]:
    """Take the extremes of root bending, and then always a case for the load that is missed most.

    Returns:
        The cases, and the largest share of a design swing that they leave unreached.
    """
    if not (cases and most):
        return [], 1.0
    mean, above, below, swings = np.array(
        [[case.spread.mean, case.spread.above, case.spread.below, case.swing] for case in cases]
    ).swapaxes(0, 1)
    # The whole load counts in the direction of its mean, as the dynamic pressure raises both.
    away = np.where(mean.sum(axis=0) < 0, -1, 1)
    wanted = np.hstack([above, below, away * mean + np.where(away > 0, above, below)]).max(axis=0)
    reached = np.hstack([swings, -swings, away * (mean + swings)])
    sizes = np.maximum(above, below).max(axis=0).reshape(-1, len(KINDS))
    sizes = np.tile(np.maximum(sizes, SLIGHT * sizes.max(axis=0) + 1e-300).ravel(), 3)
    root = KINDS.index("bending")
    bending = np.where([case.column == root for case in cases], swings[:, root], 0)
    chosen = list(dict.fromkeys([int(bending.argmax()), int(bending.argmin())]))[:most]
    while True:
        best = reached[chosen].max(axis=0)
        gains = (np.minimum(wanted, reached.max(axis=0)) - best) / sizes
        if len(chosen) == most or gains.max() <= COVERED:
            return [cases[n] for n in chosen], float(max(((wanted - best) / sizes).max(), 0))
        chosen.append(int(reached[:, gains.argmax()].argmax()))


def write_cases(
    cases: Sequence[CriticalInstant], gauges: Gauges, folder: Path, on_nodes: bool
) -> dict[str, Any]:
    """Write each case whole and as its fluctuating part, and return the files' names by format.

    Args:
        on_nodes: Whether there is an FE model, for whose node numbers decks can be written.
    """
    elastic, modes = gauges.elastic, gauges.elastic.modes
    planform, inertia, axes = elastic.wing.planform, elastic.inertia, modes.axes
    names = [case.name(number) for number, case in enumerate(cases)]
    pressures = np.array([case.pressures for case in cases])
    pressures = np.vstack([pressures.sum(axis=1), pressures[:, 1]]).T
    pushes = pressures[..., None] * planform.frame.unturned(unit_forces(planform))[:, None]
    placed = [lumped(elastic.wing.surface.points, pushes)]
    nodal = modes.gather(pushes) if on_nodes else None
    if inertia:
        accelerations = np.tile([case.acceleration for case in cases], (2, 1))
        pulls = np.einsum("cm,mpk->pck", accelerations, inertia.forces)
        placed.append(lumped(inertia.points, pulls))
        if nodal is not None:
            nodal += inertia.attachment.gather(pulls, len(nodal))
    points, loads = axes.in_model(*map(np.concatenate, zip(*placed, strict=True)))
    structure, nodes = modes.structure, None
    if nodal is not None:
        nodes, nodal = axes.in_model(nodes_of(structure), nodal)
        nodal[..., 3:] *= structure.deck_length or 1
        nodes = None if structure.deck_length is None else structure.deck_length * nodes

    files: dict[str, Any] = {}
    for part, own in (("whole", slice(len(cases))), ("fluctuating", slice(len(cases), None))):
        stem = f"loads/{'' if inertia else 'aerodynamic-'}cases-{part}"
        files[part] = {"table": f"{stem}.csv"}
        unit = axes.unit or gauges.unit("displacement")
        write_forces(folder / f"{stem}.csv", names, points, loads[:, own], unit)
        if nodal is not None:
            files[part] |= {"nastran": f"{stem}.bdf", "mapdl": f"{stem}.mac"}
            title = f"Buffet loads, {gauges.content}: {part}"
            deck = NodalLoads(title, names, structure.node_ids, nodal[:, own], nodes)
            deck.write_bulk(folder / f"{stem}.bdf")
            deck.write_apdl(folder / f"{stem}.mac")
    return files


def described(cases: Sequence[CriticalInstant], gauges: Gauges) -> list[dict[str, Any]]:
    """For each case, what it is critical for, and the root loads that balance it."""
    return [
        {
            "name": case.name(number),
            "response": case.response,
            "critical": f"{'highest' if case.sign > 0 else 'lowest'} {KINDS[case.column % 3]}",
            "span": float(gauges.stations.spans[case.column // 3]),
            "whole": dict(zip(KINDS, (case.spread.mean + case.swing)[:3].tolist(), strict=True)),
            "fluctuating": dict(zip(KINDS, case.swing[:3].tolist(), strict=True)),
        }
        for number, case in enumerate(cases)
    ]
