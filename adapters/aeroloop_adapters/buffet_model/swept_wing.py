"""The surface on which `buffet_model` runs when it is given none."""

import numpy as np

from aeroloop import Surface

SEMI_SPAN, KINK = 4.0, 0.35


def swept_wing(chordwise: int, spanwise: int, full_span: bool, chord: float) -> Surface:
    """A kinked transport wing with a bending mode and a torsion mode."""
    eta = np.linspace(-1, 1, 2 * spanwise - 1) if full_span else np.linspace(0, 1, spanwise)
    around = np.linspace(0, 2 * np.pi, 2 * chordwise - 1)
    eta, around = np.meshgrid(eta, around, indexing="ij")
    xi, out = (1 + np.cos(around)) / 2, abs(eta)
    local = np.interp(out, [0, KINK, 1], [1.7, 1.0, 0.4])
    x = 0.6 * SEMI_SPAN * out + local * xi
    z = 0.15 * local * np.sign(np.sin(around)) * np.sqrt(xi) * (1 - xi)
    number = np.arange(eta.size).reshape(eta.shape)
    corners = [number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]]
    modes = np.zeros((2, eta.size, 3))
    modes[:, :, 2] = np.reshape([out**2, out * local * (0.4 - xi)], (2, -1))
    return Surface(
        chord * np.stack([x, SEMI_SPAN * eta, z], axis=-1).reshape(-1, 3),
        np.stack(corners, axis=-1).reshape(-1, 4),
        modes,
    )
