import numpy as np
import pandas as pd
import pytest
from scipy import signal
from scipy.interpolate import CubicSpline
from scipy.io import loadmat
from scipy.optimize import brentq

import aeroloop

from . import section

PRESSURES = [1000, 4000]


def read_op4(path):
    """By the fixed columns of the format, as Fortran reads it."""
    lines, matrices = iter(path.read_text().splitlines()), []
    for header in lines:
        assert header == "       2       2       1       4QHH     1P,5E16.9"
        matrices.append(np.zeros((2, 2), complex))
        while (record := [int(word) for word in next(lines).split()])[0] <= 2:
            line = next(lines)
            words = np.array([float(line[16 * n : 16 * n + 16]) for n in range(record[2])])
            matrices[-1][:, record[0] - 1] = words[::2] + 1j * words[1::2]
        next(lines)
    return np.array(matrices)


def pk_growth(pressure, k, forces):
    """The p-k method as Nastran states it, for the root that starts between the two modes."""
    mass, spline = np.diag(section.MASSES), CubicSpline(k, forces)
    stiffness = mass * (2 * np.pi * np.array(section.FREQUENCIES)) ** 2
    root, time = 11j, section.CHORD / (2 * section.SPEED)
    for _ in range(40):
        q = pressure * spline(root.imag * time)
        rows = np.linalg.solve(mass, np.hstack([q.real - stiffness, q.imag / root.imag]))
        roots = np.linalg.eigvals(np.vstack([np.eye(2, 4, 2), rows]))
        root = roots[abs(roots - root).argmin()]
    return root.real


def test_table_and_op4_give_the_exact_flutter_point_by_the_pk_method(flow, tmp_path):
    for name in ("q.csv", "q.OP4"):
        aeroloop.write_forces(tmp_path / name, flow)
    table, matrices = pd.read_csv(tmp_path / "q.csv"), read_op4(tmp_path / "q.OP4")
    k = table.k_semichord.unique()
    cells = matrices[np.searchsorted(k, table.k_semichord), table.row - 1, table.column - 1]
    assert cells == pytest.approx((table.real + 1j * table.imag).to_numpy(), rel=1e-8)
    onset = brentq(pk_growth, 1500, 2900, (k, matrices))
    assert onset == pytest.approx(section.exact_onset(), rel=0.005)


def test_the_state_space_gives_the_same_forces_and_roots_in_scipy(flow, tmp_path):
    system = aeroloop.AeroelasticSystem.of(flow, section.FREQUENCIES, section.MASSES)
    aeroloop.write_state_space(tmp_path / "wing.mat", system, PRESSURES)
    held, time = loadmat(tmp_path / "wing.mat"), np.linspace(0, 8, 4001)
    pitch = np.exp(10j * time)[:, None] * np.kron([1, 10j, -100], [0, 1])
    forces = signal.lsim(signal.StateSpace(*(held[name] for name in "ABCD")), pitch.real, time)[1]
    assert forces[-1] == pytest.approx((section.exact_forces(10j)[:, 1] * pitch[-1, 1]).real, 0.01)
    for n, pressure in enumerate(PRESSURES):
        growth = np.linalg.eigvals(held["A_coupled"][:, :, n]).real.max()
        assert growth == pytest.approx(section.exact_roots(pressure).real.max(), rel=0.01)
    static = -held["C_coupled"] @ np.linalg.solve(
        held["A_coupled"][..., 0], held["B_coupled"][..., 0]
    )
    exact = held["stiffness"] - PRESSURES[0] * section.exact_forces(0)
    assert static == pytest.approx(np.linalg.inv(exact), abs=0.005 * abs(static).max())


def test_another_format_or_a_users_file_is_refused(flow, tmp_path):
    (tmp_path / "mine.op4").write_text("mine")
    for name, cause in (("q.txt", r"\.csv or \.op4"), ("mine.op4", "holds other data")):
        with pytest.raises(aeroloop.InputError, match=cause):
            aeroloop.write_forces(tmp_path / name, flow)
