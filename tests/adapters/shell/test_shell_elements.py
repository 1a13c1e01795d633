import numpy as np
import pytest
from scipy import linalg

from aeroloop import SolveError
from aeroloop.data.quads import STRESS_POINTS, Quads
from aeroloop.data.shell_model import rigid_motions
from aeroloop_adapters.shell import buckling
from aeroloop_adapters.shell.element import Walls
from benchmarks.wing_shells import ALL, CASES, Shell, X, Y, Z, cylinder, folded, plate

ORDERS = pytest.mark.parametrize("order", [1, 2])


@pytest.mark.parametrize("case", CASES)
def test_published_values(case):
    for check in case(2):
        assert abs(check.error) <= check.tolerance, check


def unknowns(assembly, translations, rotations):
    turned = (assembly.freedoms.axes @ rotations[..., None])[..., 0]
    return np.hstack([translations, turned])[assembly.freedoms.active]


def distorted_patch(order):
    """Straight-sided elements of unequal shape."""
    shell = Shell(plate(3, 3), (3, 3), 0.01, 1e6, 0.25, order=order)
    points, cells = shell.quads.points.copy(), shell.quads.cells
    inner = np.setdiff1d(np.arange(len(points)), shell.edges())
    points[inner, :2] += np.random.default_rng(0).uniform(-0.1, 0.1, (len(inner), 2)) * order
    if order == 2:
        bilinear = Quads(points, cells[:, [0, 2, 6, 8]])
        points[cells] = (
            bilinear.shapes(shell.quads.knots, shell.quads.knots) @ points[bilinear.cells]
        )
    shell.quads = Quads(points, cells)
    return shell, inner


@ORDERS
@pytest.mark.parametrize("state", ["membrane", "bending"])
def test_a_distorted_patch_holds_constant_stress(order, state):
    shell, inner = distorted_patch(order)
    assembly, (x, y, zero) = shell.assembly(), shell.quads.points.T
    if state == "membrane":
        motion, strain = ([x + y / 2, x / 2 + 2 * y, zero], [zero] * 3), [1, 2, 1]
    else:
        motion = [zero, zero, (x * x + x * y + 2 * y * y) / 2], [x / 2 + 2 * y, -x - y / 2, zero]
        strain = -0.005 * np.array([1, 2, 1])
    exact = unknowns(assembly, *map(np.column_stack, motion))
    forces = (assembly.freedoms.motions(len(exact)) @ shell.matrix(assembly) @ exact).reshape(-1, 6)
    assert np.abs(forces[inner]).max() < 1e-6 * np.abs(forces).max()
    frames = shell.quads.frames(STRESS_POINTS, STRESS_POINTS)[..., :2]
    top = assembly.stresses(exact[None], shell.thickness)[:, :, 1, :, 0][..., [[0, 2], [2, 1]]]
    expected = (Walls.of(shell.model().parts).elasticity[0] @ strain)[[[0, 2], [2, 1]]]
    np.testing.assert_allclose(frames.mT @ top @ frames, np.broadcast_to(expected, top.shape))


@ORDERS
@pytest.mark.parametrize(
    "surface",
    [
        plate(2, 1, skew=0.4),
        cylinder(2, 1, 0.6),
        folded(2, [(0, 0), (1, 0), (1, 1)]),
        lambda u, v: (u, v, 0.3 * u * v + 0.2 * u * u),
    ],
)
def test_only_rigid_motions_are_free_of_strain(surface, order):
    shell = Shell(surface, (2, 2), 0.05, 1, 0.3, order=order)
    assembly = shell.assembly()
    stiffness = shell.matrix(assembly).toarray()
    energies = linalg.eigvalsh(stiffness)
    assert np.count_nonzero(energies < 1e-11 * energies[-1]) == 6
    for motion, spin in zip(rigid_motions(shell.quads.points), np.eye(6)[:, 3:], strict=True):
        rigid = unknowns(assembly, motion, np.broadcast_to(spin, motion.shape))
        assert np.abs(stiffness @ rigid).max() < 1e-12


def loaded_panel(seed):
    """A curved panel with random thicknesses and loads, so that factors of both signs mix."""
    random = np.random.default_rng(seed)
    shell = Shell(cylinder(3, 2, 0.5), (5, 4), 0.01, 7e4, 0.3)
    shell.thickness *= random.choice([0.3, 1, 1.01], len(shell.thickness))
    shell.fix(shell.at(u=0), ALL)
    shell.fix(shell.edges(), [Y, Z])
    shell.load_line(shell.at(u=1), [random.uniform(-1, 2), 0, 0])
    shell.forces += 0.01 * random.normal(size=shell.forces.shape)
    return shell


def dense_factors(shell):
    assembly = shell.assembly()
    prestress = assembly.prestress(shell.solve().stresses[0], shell.thickness)
    lower = assembly.pattern.lower(assembly.geometric(prestress).sum(axis=1)).toarray()
    return 1 / linalg.eigvalsh(lower, shell.matrix(assembly).toarray(), lower=True)[-1]


@pytest.mark.parametrize("seed", range(6))
def test_the_load_factor_is_the_lowest_positive_eigenvalue(seed):
    shell = loaded_panel(seed)
    assert shell.load_factor() == pytest.approx(dense_factors(shell), rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_a_poor_first_guess_cannot_hide_the_lowest_mode(seed, monkeypatch):
    monkeypatch.setattr(buckling, "ROUGH_RESIDUAL", 100)
    shell = loaded_panel(seed)
    assert shell.load_factor() == pytest.approx(dense_factors(shell), rel=1e-5)


def test_the_load_factor_falls_in_proportion_to_the_load():
    shell = loaded_panel(0)
    factor = shell.load_factor()
    shell.forces *= 1e4
    assert shell.load_factor() == pytest.approx(factor / 1e4, rel=1e-6)


def test_a_shell_that_is_not_held_is_refused():
    shell = Shell(plate(1, 1), (2, 2), 0.01, 1e6, 0.3)
    shell.fix(shell.at(u=0), [X, Y, Z])
    shell.load_area([0, 0, 1])
    with pytest.raises(SolveError, match="singular"):
        shell.solve()
