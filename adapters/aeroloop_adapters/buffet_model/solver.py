"""`buffet_model`: an analytic, self-excited shock on any wing. It is not CFD.

Each spanwise strip has a shock whose position follows a Stuart-Landau oscillator. Neighbouring
strips are coupled with a phase lag, so cells travel outboard, and the motion forces each strip
through its local incidence, so a strong motion near the buffet frequency locks it in.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from aeroloop import Floats, FlowCase, InputError, Surface
from aeroloop.aeroelastic.planform.planform import Planform
from aeroloop.data.condition import Condition
from aeroloop.io.loading import read_series
from aeroloop.plugin.flow import Advance
from aeroloop.plugin.settings import validate

from . import BuffetModelSettings
from .swept_wing import swept_wing

STRIPS = 24
SUBSTEPS = 4
GROWTH, COUPLING, FORCING = 0.15, 0.3, 12.0
WAVES_PER_SPAN = 1.5
ONSET, DEVELOPED = 3.0, 5.0  # the incidences in degrees at which the limit cycle has size 0 and 1


class BuffetModel:
    def __init__(self, settings: BuffetModelSettings) -> None:
        self.settings = settings

    def fingerprint(self) -> object:
        usual = self.settings.alpha_deg == DEVELOPED
        return self.settings.model_dump(exclude={"alpha_deg"} if usual else None)

    def describe(self) -> FlowCase:
        s = self.settings
        if s.surface:
            surface = read_series(s.surface).surface
            if surface is None:
                raise InputError(f"{s.surface} holds no grid. Give a run file or a surface mesh.")
        else:
            surface = swept_wing(s.chordwise, s.spanwise, s.full_span, s.chord)
        step = 2 * np.pi / s.frequency / s.steps_per_period * s.chord / s.speed
        return FlowCase(
            surface, step, s.mach, s.chord, s.speed, synthetic=True, alpha_deg=s.alpha_deg
        )

    def at(self, condition: Condition) -> "BuffetModel":
        if condition.reynolds or condition.mach not in (None, self.settings.mach):
            raise InputError("buffet_model can change only its incidence. Give `alpha_deg` alone.")
        changed = self.settings.model_dump() | condition.stated
        return BuffetModel(validate(BuffetModelSettings, changed, "buffet_model"))

    @contextmanager
    def march(self, folder: Path, case: FlowCase) -> Iterator[Advance]:
        yield _Shocks(case.surface, self.settings).advance


class _Shocks:
    def __init__(self, surface: Surface, settings: BuffetModelSettings) -> None:
        assert surface.modes is not None
        wing = Planform(surface)
        self.settings, self.upper, self.xi = settings, wing.upper, wing.xi.astype(np.float32)
        self.y, self.strips = wing.y, np.linspace(wing.y.min(), wing.y.max(), STRIPS)
        eta = abs((self.strips - wing.root) / (wing.tip - wing.root)) * (not wing.is_section)
        # The limit cycle is z = pattern * exp(i k t), with the shock at Re z.
        self.pattern = np.exp(-2j * np.pi * WAVES_PER_SPAN * eta)
        self.travel = 0.02 + 0.04 * np.exp(-(((eta - 0.75) / 0.3) ** 2))
        self.excess = (settings.alpha_deg - ONSET) / (DEVELOPED - ONSET)
        self.state = np.full(STRIPS, np.sqrt(max(self.excess, 0)), complex)
        cuts = wing.grid(np.array([0.25, 0.75]), self.strips)
        heights = cuts.images(wing.frame.turned(surface.modes)[..., 2])[:, 0]
        nose, tail = wing.edges_at(self.strips)
        self.heave = heights[..., 1] / settings.chord
        self.pitch = 2 * (heights[..., 0] - heights[..., 1]) / (tail - nose)
        self.q, self.lagged = np.zeros(len(surface.modes)), np.zeros(STRIPS)

    def advance(self, q: Floats) -> Floats:
        k = self.settings.frequency
        step = 2 * np.pi / k / self.settings.steps_per_period
        incidence = q @ self.pitch - (q - self.q) @ self.heave / step
        self.q = np.array(q)
        self.lagged += (1 - np.exp(-step)) * (incidence - self.lagged)
        for _ in range(SUBSTEPS):
            z = self.state
            pull = np.diff(z, 2, prepend=z[0], append=z[-1])
            change = GROWTH * (self.excess - abs(z) ** 2) * z + COUPLING * pull
            change += FORCING * self.lagged / self.pattern
            self.state = (z + k * step / SUBSTEPS * change) * np.exp(1j * k * step / SUBSTEPS)
        shock = 0.45 + self.travel * (self.state * self.pattern).real + 2 * self.lagged
        lift = self.lagged + np.radians(self.settings.alpha_deg - DEVELOPED)
        shock, lift = (np.interp(self.y, self.strips, a).astype("f") for a in (shock, lift))
        loading = 2 * lift * np.sqrt((1 - self.xi) / (self.xi + 0.05))
        stagnation = np.exp(-self.xi / 0.01)
        ahead = (1 - np.tanh((self.xi - shock) / 0.02)) / 2
        suction = 0.1 - 0.6 * (1 - self.xi) - 0.7 * ahead - loading
        pressure = 0.1 - 0.8 * self.xi * (1 - self.xi) + loading
        cp: Floats = stagnation + (1 - stagnation) * np.where(self.upper, suction, pressure)
        return cp
