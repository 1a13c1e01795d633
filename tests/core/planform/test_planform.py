import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aeroloop import InputError, Surface, read_run
from aeroloop.aeroelastic.planform.planform import Planform
from aeroloop.templates import BUNDLED
from aeroloop_adapters.buffet_model.swept_wing import swept_wing


def scrambled(surface, seed):
    """Shuffled points, and cells cut into triangles that are wound at random."""
    random = np.random.default_rng(seed)
    order = random.permutation(len(surface.points))
    cells = random.permuted(np.argsort(order)[surface.triangles], axis=1)
    return Surface(surface.points[order], cells)


@given(st.integers(0, 1000), st.booleans(), st.booleans(), st.booleans())
def test_sides_and_chord_fractions_hold_for_any_order_axes_and_span(seed, full, left, y_up):
    wing = scrambled(swept_wing(9, 21, full, 2.0), seed)
    x, y, z = wing.points.T
    points = np.column_stack([x, -y if left else y, z + 0.2 * abs(y)])  # with dihedral
    planform = Planform(Surface(points[:, [0, 2, 1]] if y_up else points, wing.cells))
    assert planform.upper[z > 1e-9].all()
    assert not planform.upper[z < -1e-9].any()
    chord = 2 * np.interp(abs(y) / 8, [0, 0.35, 1], [1.7, 1, 0.4])
    np.testing.assert_allclose(planform.xi, (x - 0.6 * abs(y)) / chord, atol=0.01)
    assert planform.is_full_span == full
    assert (planform.root, abs(planform.tip)) == pytest.approx((0, 8))


def test_the_suction_side_of_the_cfd_wing_is_found():
    surface = read_run(BUNDLED / "buffet/unforced.h5").surface
    assert (Planform(Surface(surface.points, surface.cells)).upper == surface.upper).all()


def test_sides_that_share_no_point_are_told_apart():
    wing = swept_wing(9, 6, False, 1.0)
    top = wing.points[wing.cells].mean(axis=1)[:, 2] > 0
    points = np.vstack([wing.points + 1e-6, wing.points])
    cells = np.vstack([wing.cells[top], wing.cells[~top] + len(wing.points)])
    upper = Planform(Surface(points, cells)).upper
    assert upper[cells[: top.sum()]].all()
    assert not upper[len(wing.points) :].any()


@pytest.mark.parametrize("spanwise", [2, 30])
def test_a_smooth_field_survives_the_grid_and_back(spanwise):
    planform = Planform(swept_wing(40, spanwise, False, 1.0))
    assert planform.is_section == (spanwise == 2)
    field = np.where(planform.upper, -1, 1) * np.sin(np.pi * planform.xi) + 0.1 * planform.y
    grid = planform.fitted_grid(64, 32)
    np.testing.assert_allclose(grid.to_points @ (grid.to_grid @ field), field, atol=0.01)


def test_points_without_cells_are_refused():
    with pytest.raises(InputError, match="no cells"):
        Planform(Surface(np.eye(3), np.zeros((0, 3), int)))
