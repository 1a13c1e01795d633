"""What a `FlowSolver` promises."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..aeroelastic.planform.planform import Planform
from ..base.arrays import Floats
from ..base.hashing import digest
from ..plugin.flow import FlowCase, FlowSolver
from .subject import Subject, require, require_same

MOTION = np.array([[0.0], [0.0003], [0.001]])


def _marched(solver: FlowSolver, folder: Path, q: Floats) -> Floats:
    """The pressure while the wing pitches a little."""
    case: FlowCase = solver.describe()
    wing = Planform(case.surface)
    pitch = np.zeros((1, len(wing.xi), 3))
    pitch[0, :, wing.axes[2]] = wing.frame.signs[2] * case.chord * (0.25 - wing.xi)
    folder.mkdir()
    with solver.march(folder, replace(case, surface=replace(case.surface, modes=pitch))) as advance:
        cp = np.array([advance(row) for row in q])
    require(cp.shape == (len(q), len(wing.xi)), "A step must return one cp for each point.")
    require(np.isfinite(cp).all(), "It gave NaN or infinity; it should raise SolveError.")
    return cp


def feels_the_motion(subject: Subject, folder: Path) -> None:
    """Its pressure must respond to the modes of the case that it is given."""
    solver = subject.new(FlowSolver)
    moving, resting = (_marched(solver, folder / str(n), n * MOTION) for n in (1, 0))
    require((moving != resting).any(), "The pressure is the same with and without motion.")


def always_starts_afresh(subject: Subject, folder: Path) -> None:
    """Every march must start from the same flow, and leave the fingerprint as it was."""
    solver = subject.new(FlowSolver)
    before = digest(solver.fingerprint())
    first, second = (_marched(solver, folder / name, MOTION) for name in "ab")
    require_same(first, second, 1e-4)
    require(digest(solver.fingerprint()) == before, "The fingerprint changed.")


PROMISES = [feels_the_motion, always_starts_afresh]
