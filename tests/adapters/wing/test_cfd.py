"""Pressure from a flow solution."""

from dataclasses import replace

import numpy as np
import pytest

from aeroloop import InputError
from aeroloop.data.run import Run
from aeroloop.data.surface import Surface
from aeroloop.io.run_file import write_run
from aeroloop_adapters.wing.aerofoil import surfaces
from tests.adapters.wing.tube import EI, SPAN, box, resultant


@pytest.fixture
def flow():
    """BOX's planform in metres, with suction that gives a lift coefficient of 0.3 and then 0.9."""
    x, y = (1 - np.cos(np.linspace(0, np.pi, 31))) / 2, np.linspace(0, 4, 41)
    lower, upper = surfaces("NACA 0012", x)
    loop = np.column_stack([np.r_[x[::-1], x[1:]], np.r_[upper[::-1], lower[1:]]]) / 2
    points = np.array([[a, b, c] for b in y for a, c in loop])
    grid = np.arange(len(points)).reshape(len(y), -1)
    cells = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], -1)
    cp = -1.8 * (points[:, 2] > 1e-9) * 2 * points[:, 0] * (1 - 2 * points[:, 0])
    surface = Surface(points, cells.reshape(-1, 4))
    return Run(surface, np.arange(2.0), np.zeros((2, 0)), np.array([cp, 3 * cp]))


def under(flow, folder, points=None, **cfd):
    surface = flow.surface if points is None else replace(flow.surface, points=points)
    write_run(folder / "flow.h5", replace(flow, surface=surface))
    cfd = {"file": folder / "flow.h5", "dynamic_pressure": 1000, **cfd}
    return box({"cfd": cfd, "gravity": 0})


def test_cfd_pressure_keeps_its_lift_and_bends_the_box_as_beam_theory_says(flow, tmp_path):
    solver = under(flow, tmp_path)
    assert resultant(solver)[2:5] == pytest.approx(1200 * np.array([1, 2000, -250]), rel=0.005)
    rise = solver.solve({}, tmp_path).values["tip_deflection"]
    assert rise == pytest.approx(1200 * SPAN**3 / 8 / EI, rel=0.02)
    assert resultant(under(flow, tmp_path, snapshot=-1))[2] == pytest.approx(1800, rel=0.005)


def test_a_port_wing_model_in_other_axes_gives_the_same_loads(flow, tmp_path):
    points = flow.surface.points[:, [0, 2, 1]] * [-100, 100, -100] + [30, 5, -20]
    placed = {"units": "mm", "scale": 0.1, "origin": [30, 5, -20], "aft": "-x", "up": "y"}
    turned = resultant(under(flow, tmp_path, points, **placed))
    np.testing.assert_allclose(turned, resultant(under(flow, tmp_path)), rtol=1e-4, atol=1)


@pytest.mark.parametrize(
    ("cfd", "message"),
    [
        ({"units": "mm"}, "reaches 4 mm"),
        ({"origin": [0.2, 0, 0]}, "x = -200 to 300"),
        ({"origin": [0, 0, 1]}, "lies 10.. mm from the wing"),
        ({"up": "y"}, "thin along z"),
        ({"snapshot": 2}, "no snapshot 2"),
    ],
)
def test_a_surface_that_is_not_this_wing_is_refused(cfd, message, flow, tmp_path):
    with pytest.raises(InputError, match=message):
        under(flow, tmp_path, **cfd)
