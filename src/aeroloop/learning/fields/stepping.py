"""Advances any field surrogate one time step at a time, as cheaply as it allows."""

import numpy as np

from ...base.arrays import Floats
from ...plugin.flow import Advance
from ...plugin.surrogate import FieldSurrogate, Projectable, Steppable


def stepper(surrogate: FieldSurrogate, cp: Floats, q: Floats, outputs: Floats | None) -> Advance:
    """Start from `warm_start` rows. A step returns cp, or ``outputs @ cp`` if they are given."""
    if outputs is not None:
        if isinstance(surrogate, Projectable):
            return surrogate.march_outputs(cp, q, outputs)
        whole = stepper(surrogate, cp, q, None)
        return lambda amplitudes: outputs @ whole(amplitudes)
    if isinstance(surrogate, Steppable):
        return surrogate.march(cp, q)

    def advance(amplitudes: Floats) -> Floats:
        nonlocal cp, q
        q = np.vstack([q[-len(cp) :], amplitudes])
        cp = np.vstack([cp[1:], surrogate.predict(cp, q[None])[0][:]])
        return cp[-1].copy()  # type: ignore[no-any-return]

    return advance
