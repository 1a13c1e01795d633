"""Tells rigid, symmetric and antisymmetric modes apart, and chooses among them."""

import numpy as np
from scipy.spatial import KDTree

from ...base.arrays import Bools, Floats
from ...base.errors import InputError
from ...data.modes import Modes
from .settings import ModesOnSurface
from .shape import is_full, span_axis

RIGID_HZ = 0.01
SAME_PLACE = 1e-3  # of the structure's size


def kinds_of(modes: Modes) -> list[str | None]:
    """Call each mode ``rigid``, ``symmetric`` or ``antisymmetric``, or None if that is unclear."""
    span = 1 if modes.points is None else span_axis(modes.points)
    kinds = zip(rigid(modes), symmetries(modes, span), strict=True)
    return ["rigid" if free else symmetry for free, symmetry in kinds]


def rigid(modes: Modes) -> Bools:
    """Rigid-body modes have a frequency of nearly zero; a stiff body on springs is not one."""
    hertz = abs(modes.frequencies)
    free: Bools = hertz < RIGID_HZ
    if modes.points is None or not len(hertz):
        return free
    # Round-off can leave a stiff model's rigid modes well above zero, yet far below the others.
    arms = modes.points - modes.points.mean(axis=0)
    motions = [np.broadcast_to(axis, arms.shape) for axis in np.eye(3)]
    basis = np.reshape([*motions, *np.cross(np.eye(3)[:, None], arms)], (6, -1)).T
    shapes = modes.translations.reshape(len(hertz), -1).T
    strain = np.linalg.norm(shapes - basis @ np.linalg.lstsq(basis, shapes)[0], axis=0)
    elastic = strain > 1e-3 * np.linalg.norm(shapes, axis=0)
    if elastic.any():
        free |= ~elastic & (hertz < 0.02 * hertz[elastic].min())
    return free


def reflection(span: int) -> Floats:
    """The signs that mirror a point across the plane of symmetry, where the span axis is zero."""
    return np.where(np.arange(3) == span, -1.0, 1.0)


def symmetries(modes: Modes, span: int) -> list[str | None]:
    """Compare each node with its mirror image, which for one on the plane is itself."""
    if modes.points is None or not np.ptp(modes.points[:, span]):
        return [None] * len(modes.frequencies)
    size = np.ptp(modes.points, axis=0).max()
    tree, mirror = KDTree(modes.points), reflection(span)
    distance, image = tree.query(modes.points * mirror, distance_upper_bound=SAME_PLACE * size)
    paired = np.isfinite(distance)
    shapes, signs, full = modes.translations, mirror, is_full(modes.points, span)
    if modes.rotations is not None and not full:
        shapes, signs = np.dstack([shapes, size * modes.rotations]), np.r_[mirror, -mirror]
    own = shapes[:, paired]
    energy = (own**2).sum(axis=(1, 2))
    likeness = (own * shapes[:, image[paired]] * signs).sum(axis=(1, 2))
    # A half model is held on the plane so as to be exactly one or the other.
    least = 0.9 if full else 1 - 1e-9
    clear = (energy > 1e-12 * (shapes**2).sum(axis=(1, 2))) & (abs(likeness) > least * energy)
    names = np.where(likeness > 0, "symmetric", "antisymmetric")
    return [str(name) if known else None for name, known in zip(names, clear, strict=True)]


def choose(modes: Modes, wanted: ModesOnSurface, span: int) -> Modes:
    """Keep the modes that the settings ask for."""
    if not len(modes.labels):
        raise InputError("there are nodes but no modes. Give the results of the modal run.")
    offered = _listing(modes)
    if wanted.select is not None:
        numbers = modes.labels.tolist()
        if absent := [number for number in wanted.select if number not in numbers]:
            raise InputError(f"there is no mode {absent[0]}. Choose from {offered}.")
        modes = modes.of_modes(np.array([numbers.index(n) for n in wanted.select], int))
    elif (free := rigid(modes)).any():
        dropped = ", ".join(map(str, modes.labels[free]))
        modes = modes.of_modes(~free).noting(f"Left out the rigid-body modes {dropped}.")
    kept = np.ones(len(modes.labels), bool)
    if wanted.min_frequency is not None:
        kept &= modes.frequencies >= wanted.min_frequency
    if wanted.max_frequency is not None:
        kept &= modes.frequencies <= wanted.max_frequency
    if wanted.symmetry:
        kept &= np.array([kind == wanted.symmetry for kind in symmetries(modes, span)], bool)
    if not kept.any():
        raise InputError(f"no elastic mode meets the choice. Use `select` with some of {offered}.")
    return modes.of_modes(np.flatnonzero(kept)[: wanted.count])


def _listing(modes: Modes) -> str:
    named = [
        f"{number} ({hertz:.4g} Hz)" if np.isfinite(hertz) else str(number)
        for number, hertz in zip(modes.labels, modes.frequencies, strict=True)
    ]
    return ", ".join(named if len(named) <= 10 else [*named[:8], "...", named[-1]])
