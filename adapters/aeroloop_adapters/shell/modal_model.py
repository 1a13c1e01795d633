"""A shell model's modes, with the masses and the hard points that its loads need."""

from dataclasses import replace

import numpy as np

from aeroloop.aeroelastic.spline.shape import spread_evenly
from aeroloop.base.arrays import Floats, Ints
from aeroloop.base.errors import InputError
from aeroloop.data.modes import Modes, StatedUnits
from aeroloop.data.quads import CENTRE, unit
from aeroloop.data.shell_model import KG_PER_TONNE, MM_PER_M, LoadCase, ShellModel, SizedModel

from ..fe.solution import Solution

JOINT_ANGLE = np.radians(15)  # walls whose normals scatter by more meet in a joint
MOST_HARD_NODES = 1500


def as_modes(sized: SizedModel, found: Solution) -> Modes:
    if not len(found.frequencies):
        raise InputError("shell_fe: the model has no mass, and so no modes. Give it a density.")
    model, shapes = sized.model, np.array(found.modes)[..., :3]
    metric = model.length_unit == "mm"
    length, mass = (1 / MM_PER_M, KG_PER_TONNE) if metric else (1, 1)
    node_ids = np.arange(1, shapes.shape[1] + 1) if model.node_ids is None else model.node_ids
    largest = [shape.flat[np.abs(shape).argmax()] for shape in shapes]
    hard = _hard_nodes(model)
    return Modes(
        node_ids=node_ids,
        points=length * model.quads.points,
        translations=shapes * np.sign(largest)[:, None, None] / np.sqrt(mass),
        frequencies=found.frequencies,
        masses=np.ones(len(shapes)),
        units=StatedUnits(1, 1, 1) if metric else StatedUnits(),
        point_masses=_point_masses(sized) * [length, length, length, mass],
        hard_nodes=None if hard is None else node_ids[hard],
        deck_length=1 / length if model.node_ids is None else None,
    )


def _point_masses(sized: SizedModel) -> Floats:
    """(P, 4): the nodes' weights under unit gravity, and six masses with each body's inertia."""
    model, points = sized.model, sized.model.quads.points
    # A force along x keeps the case from being empty where only bodies have mass.
    falling = {"weight": LoadCase(np.tile([1.0, 0, 0], (len(points), 1)), np.array([0, 0, 1.0]))}
    masses = replace(model, cases=falling, bodies=()).sized(sized.variables).forces[0, :, 2]
    rows = [np.column_stack([points, masses])]
    for body in (body for body in model.bodies if body.mass):
        second, axes = np.linalg.eigh(np.trace(body.inertia) / 2 * np.eye(3) - body.inertia)
        arms = np.sqrt(3 * np.maximum(second, 0) / body.mass)[:, None] * axes.T
        places = points[body.node] + body.offset + np.vstack([arms, -arms])
        rows.append(np.column_stack([places, np.full(6, body.mass / 6)]))
    return np.vstack(rows)


def _hard_nodes(model: ShellModel) -> Ints | None:
    """The nodes on beams and springs and where walls meet, if they reach over the whole model."""
    quads, points = model.quads, model.quads.points
    normals = unit(quads.normals(CENTRE, CENTRE))[:, [0] * quads.cells.shape[1]]
    scatter = np.linalg.eigvalsh(quads.gather(normals[..., None] * normals[..., None, :]))
    joints = np.flatnonzero(scatter[:, 1] > np.tan(JOINT_ANGLE) ** 2 * scatter[:, 2])
    hard = np.union1d(joints, np.r_[model.beams.ends.ravel(), *(s.nodes for s in model.springs)])
    hard = hard.astype(int)
    sides = np.ptp(points[np.union1d(quads.cells, hard)], axis=0)
    if not len(hard) or (np.ptp(points[hard], axis=0) < 0.7 * sides).any():
        return None
    return hard[spread_evenly(points[hard], min(len(hard), MOST_HARD_NODES))]
