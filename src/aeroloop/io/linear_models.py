"""Writes a linearised flow for other tools: Q(k) as a table or an OP4, and the state space."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.io import savemat

from ..aeroelastic.stability.linear_flow import LinearFlow
from ..aeroelastic.stability.rational import Complexes
from ..aeroelastic.stability.system import AeroelasticSystem
from ..base.arrays import Floats
from ..base.errors import InputError
from .frames import write_csv
from .writing import atomic

FORCE_MATRICES, STATE_SPACE = "set of force matrices", "state space"
CONVENTION = (
    "force = dynamic pressure x Q(k) x q, in the motion q exp(+i omega t), with k = omega c / (2 U)"
)
EQUATIONS = (
    "x' = A x + B u and force = dynamic pressure x (C x + D u), with u = [q; q'; q'']. "
    "mass q'' + damping q' + stiffness q = force + applied force. "
    "A_coupled(:,:,n), B_coupled(:,:,n), C_coupled and D_coupled lead from the applied force to q "
    "at dynamic_pressures(n), with the state [q; q'; x]."
)


def default_k(flow: LinearFlow) -> Floats:
    """Some 20 to 50 round reduced frequencies, from near zero to the end of the flow's band."""
    steps = np.array([5, 2, 1]) * 10.0 ** np.floor(np.log10(flow.highest_k / 20))
    step = steps[steps <= flow.highest_k / 20][0]
    # Flutter methods divide by k, so the first is not zero.
    k: Floats = step * np.array([0.02, *range(1, int(flow.highest_k / step) + 1)])
    return k.round(12)


def write_forces(
    path: str | Path, flow: LinearFlow, k: ArrayLike | None = None, *, kind: str = FORCE_MATRICES
) -> None:
    """Write Q at each reduced frequency, as a `.csv` table or a formatted Nastran `.op4`."""
    path, listed = Path(path), default_k(flow) if k is None else np.ravel(k).astype(float)
    forces = flow.forces(listed)
    if path.suffix.lower() == ".csv":
        at, row, column = np.indices(forces.shape).reshape(3, -1)
        table = {"k_semichord": listed[at], "row": row + 1, "column": column + 1}
        parts = {"real": forces.real.ravel(), "imag": forces.imag.ravel()}
        write_csv(path, kind, pd.DataFrame(table | parts))
    elif path.suffix.lower() == ".op4":
        with atomic(path, kind) as scratch:
            lines = (line for matrix in forces for line in _op4("QHH", matrix))
            scratch.write_text("".join(f"{line}\n" for line in lines), encoding="ascii")
    else:
        raise InputError(f"{path}: force matrices are written as .csv or .op4. Use one of those.")


def write_state_space(
    path: str | Path,
    model: LinearFlow | AeroelasticSystem,
    dynamic_pressures: Sequence[float] = (),
    *,
    kind: str = STATE_SPACE,
) -> None:
    """Write a `.mat` file of the flow, with the structure and the closed loop if they are given."""
    if Path(path).suffix.lower() != ".mat":
        raise InputError(f"{path}: a state space is written as .mat. Use that ending.")
    flow = model if isinstance(model, LinearFlow) else model.flow
    held: dict[str, Any] = dict(zip("ABCD", flow.transfer.state_space(), strict=True))
    facts = {"mach": flow.mach, "chord": flow.chord, "speed": flow.speed}
    held |= {name: value for name, value in facts.items() if value is not None}
    held |= {"highest_frequency": flow.band, "equations": EQUATIONS}
    if isinstance(model, AeroelasticSystem):
        held |= dict(zip(("stiffness", "damping", "mass"), model.matrices, strict=True))
    if len(dynamic_pressures):
        if isinstance(model, LinearFlow):
            raise InputError("Dynamic pressures need a structure. Give an `AeroelasticSystem`.")
        a, b, c, d = zip(*map(model.state_space, dynamic_pressures), strict=True)
        held |= {"A_coupled": np.dstack(a), "B_coupled": np.dstack(b)}
        held |= {"C_coupled": c[0], "D_coupled": d[0]}
        held["dynamic_pressures"] = np.array(dynamic_pressures, float)
    with atomic(Path(path), kind) as scratch:
        savemat(scratch, held, appendmat=False)


def _op4(name: str, matrix: Complexes) -> Iterator[str]:
    """A square matrix (form 1) in complex double precision (type 4), column by column."""
    size = len(matrix)
    yield f"{size:8}{size:8}{1:8}{4:8}{name:8}1P,5E16.9"
    for number, column in enumerate(matrix.T, 1):
        words = np.column_stack([column.real, column.imag]).ravel()
        words[abs(words) < 1e-99] = 0  # a third digit of the exponent would overrun the field
        yield f"{number:8}{1:8}{len(words):8}"
        for start in range(0, len(words), 5):
            yield "".join(f"{word:16.9E}" for word in words[start : start + 5])
    yield f"{size + 1:8}{1:8}{1:8}"
    yield f"{1:16.9E}"
