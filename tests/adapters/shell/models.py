"""Small shell models, and a `shell_fe` that solves any of them."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
from scipy import sparse

from aeroloop.data.fittings import Beams, Material
from aeroloop.data.quads import Quads, unit
from aeroloop.data.shell_model import LoadCase
from benchmarks.wing_shells import bare_model
from tests.adapters.wing.toy_wing import toy

METAL = Material(70e3, 0.3, 2.7e-9, 400)


def solver_of(model, **settings):
    solver = toy(**settings)
    solver.source = SimpleNamespace(model=lambda refinement: model, notes=lambda sized: {})
    return solver


def beams_between(points, ends, sections, section=0):
    ends = np.array(ends)
    along = unit(points[ends[:, 1]] - points[ends[:, 0]])
    across = unit(np.cross([0.0, 0.0, 1.0], along))
    axes = np.stack([along, across, np.cross(along, across)], axis=1)
    labels = [f"beam {n}" for n in range(len(ends))]
    return Beams(ends, axes, np.resize(section, len(ends)), sections, labels)


def frame(points, fixed, forces, moments=0, **more):
    """A model with no shells."""
    quads = Quads(points, np.zeros((0, 4), int))
    cases = {"load": LoadCase(forces, np.zeros(3), moments)}
    return bare_model(quads, np.zeros(0), np.zeros((0, 5)), fixed, cases=cases, **more)


def in_triangles(model, which=slice(None)):
    """Cut some 4-node elements in two."""
    cut = np.arange(len(model.quads))[which]
    cells = model.quads.cells.copy()
    halves = cells[cut][:, [0, 3, 2, 2]]
    cells[cut] = cells[cut][:, [0, 1, 3, 3]]
    count = len(cells) + len(cut)
    return replace(
        model,
        quads=Quads(model.quads.points, np.vstack([cells, halves])),
        part=np.append(model.part, model.part[cut]),
        spread_masses=np.append(model.spread_masses, model.spread_masses[cut]),
        patches=sparse.kron(sparse.eye_array(count), np.full((1, 4), 0.25), "csr"),
    )
