"""Expresses new mode shapes in those that a model of the flow was trained on."""

import numpy as np

from ..base.arrays import Floats
from .planform.planform import Planform
from .planform.sides import area_vectors

USUAL_FREQUENCIES = (0.2, 2.0)


def project(
    shapes: Floats, trained: Floats, planform: Planform, frequencies: Floats
) -> tuple[Floats, Floats]:
    """Fit each of `shapes` (M, N, 3) with the `trained` ones (K, N, 3), as the flow feels them.

    The flow feels the normal wash: the change of incidence, and the speed of the wall over its own.
    So a little twist in a slow bending mode counts for much, and motion in the wing's plane for
    nothing.

    Args:
        frequencies: (M,) reduced, on the mean chord.

    Returns:
        The (M, K) factors, and the (M,) share of each mode's RMS wash that they leave over.
    """
    incidence, heave, _ = _washes(trained, planform)
    sizes = np.maximum(np.linalg.norm(np.hstack([incidence, heave]), axis=1), 1e-300)
    factors, left_over = [], []
    washes = zip(*_washes(shapes, planform), np.clip(frequencies, *USUAL_FREQUENCIES), strict=True)
    for turned, raised, moved, k in washes:
        basis, wash = np.hstack([incidence, k * heave]).T / sizes, np.r_[turned, k * raised]
        fit = np.linalg.lstsq(basis, wash, rcond=1e-4)[0]
        whole = np.hypot(np.linalg.norm(turned), k * np.linalg.norm(moved))
        factors.append(fit / sizes)
        left_over.append(np.linalg.norm(wash - basis @ fit) / max(whole, 1e-300))
    return np.array(factors), np.array(left_over)


def mean_chord(planform: Planform) -> float:
    return float(np.mean(planform.trailing - planform.leading))


def _washes(shapes: Floats, planform: Planform) -> tuple[Floats, Floats, Floats]:
    """Each triangle's slope, and its normal and whole displacement over the chord, by its area."""
    areas = area_vectors(planform.points, planform.triangles)
    sizes = np.linalg.norm(areas, axis=1)
    real = sizes > 1e-12 * sizes.max()
    triangles, normals, sizes = planform.triangles[real], areas[real], sizes[real]
    normals = normals / sizes[:, None]
    corners = planform.points[triangles]
    opposite = np.roll(corners, 1, axis=1) - np.roll(corners, -1, axis=1)
    aft_slopes = np.cross(normals[:, None], opposite)[..., 0] / (2 * sizes[:, None])
    # Walls count by their shadow: the nose and the tip bear little lift, and are splined worst.
    weight, chord = np.sqrt(sizes * abs(normals[:, 2])), mean_chord(planform)
    found = []
    for shape in shapes:
        motion = planform.frame.turned(shape)[triangles]
        normal = np.einsum("tci,ti->tc", motion, normals)
        whole = np.linalg.norm(motion.mean(axis=1), axis=1)
        found.append(
            [(normal * aft_slopes).sum(axis=1), normal.mean(axis=1) / chord, whole / chord]
        )
    incidence, heave, moved = np.swapaxes(found, 0, 1) * weight
    return incidence, heave, moved
