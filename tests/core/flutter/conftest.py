import numpy as np
import pytest

import aeroloop
from aeroloop.aeroelastic.motion import independent_saprbs

from . import section


@pytest.fixture(scope="package")
def recorded():
    q = np.pad([0.01, 0.01] * independent_saprbs(900, 2, 50, 500, 0), ((32, 0), (0, 0)))
    advance = section.Section(section.SectionSettings()).stepper()
    time, cp = section.STEP * np.arange(len(q)), np.array([advance(row) for row in q], "f4")
    return aeroloop.Run(section.SURFACE, time, q, cp, 0.3, section.CHORD, section.SPEED)


@pytest.fixture(scope="package")
def flow(recorded):
    return aeroloop.linearise(aeroloop.fit_rom([recorded], "pod_linear"))
