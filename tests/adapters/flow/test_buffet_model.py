import numpy as np
import pytest

from aeroloop.aeroelastic import motion
from aeroloop.aeroelastic.harmonics import Harmonics
from aeroloop.aeroelastic.loads import Loads
from aeroloop.aeroelastic.planform.planform import Planform
from tests.synthetic import solved


@pytest.mark.parametrize("full_span", [False, True])
def test_at_rest_it_buffets_at_its_stated_period(full_span):
    cp = solved(np.zeros((80, 2)), full_span=full_span).cp
    assert cp.std(axis=0).max() > 0.05
    np.testing.assert_allclose(cp[64:], cp[:16], atol=1e-4)


@pytest.mark.parametrize(("amplitude", "locks"), [(0.0003, False), (0.06, True)])
def test_only_a_strong_motion_locks_it_in(amplitude, locks):
    wave = motion.harmonic(18, 30)
    run = solved(np.outer(wave, [0, amplitude]))
    found = Harmonics.of(run.cp, wave, 18, Loads.on(run.surface, Planform(run.surface)))
    assert (found.locked > 0.9) == locks
