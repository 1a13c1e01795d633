"""Makes a stand-in, be it a surrogate or a cheaper solver, agree with the solver."""

import numpy as np
from scipy.spatial.distance import cdist

from ...base.arrays import Floats
from ...design.space import Space


class Correction:
    """Interpolates the differences found at the designs that both have answered.

    Outputs that keep their sign are corrected by a ratio, and the others by an offset.
    """

    def __init__(self, space: Space, x: Floats, rough: Floats, solved: Floats) -> None:
        both = np.isfinite(rough + solved).all(axis=1)
        rough, solved = rough[both], solved[both]
        self._space, self._sites = space, space.encode(x[both])
        self._by_ratio = (rough * solved > 0).all(axis=0)
        ratios = np.where(self._by_ratio, solved, 1) / np.where(self._by_ratio, rough, 1)
        self._gaps = np.where(self._by_ratio, np.log(ratios), solved - rough)

    def __call__(self, x: Floats, rough: Floats) -> Floats:
        if not len(self._sites):
            return rough
        # Shepard's interpolation: it never leaves the range of the differences seen.
        weights = 1 / (cdist(self._space.encode(x), self._sites, "sqeuclidean") + 1e-18)
        gaps = weights @ self._gaps / weights.sum(axis=1, keepdims=True)
        scaled: Floats = rough * np.exp(gaps * self._by_ratio)
        return scaled + np.where(self._by_ratio, 0.0, gaps)
