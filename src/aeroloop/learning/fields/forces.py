"""How well a free run has the generalised forces, in which much of a field's error cancels."""

from collections.abc import Sequence

import numpy as np

from ...aeroelastic.loads import FORCES, Loads
from ...aeroelastic.planform.planform import Planform
from ...data.run import Run, Snapshots
from .scoring import rms


def force_error(runs: Sequence[Run], predicted: Sequence[Snapshots]) -> float | None:
    """The RMS error of each force's fluctuation over its size, averaged over the modes.

    `predicted` holds the end of each run. Without cells or mode shapes there are no forces.
    """
    surface = runs[0].surface
    if surface.modes is None or not len(surface.modes) or not len(surface.triangles):
        return None
    if (planform := Planform(surface)).frame.doubt:
        return None
    loads, variances = Loads.on(surface, planform), []
    for run, cp in zip(runs, predicted, strict=True):
        found = loads.of(cp)[:, FORCES]
        true = loads.of(run.excerpt(len(run.q) - len(found)).cp)[:, FORCES]
        variances.append([(found - true).var(axis=0), true.var(axis=0)])
    wrong, whole = np.mean(variances, axis=0)
    # A force that the flow hardly excites matters little, however wrong it is.
    return rms(np.sqrt(wrong / np.maximum(whole, 0.01 * whole.max() + 1e-30)))
