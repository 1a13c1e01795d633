"""A trained model's generalised forces for small motions."""

from dataclasses import replace

import numpy as np

from ...aeroelastic.loads import FORCES, Loads
from ...aeroelastic.planform.planform import Planform
from ...aeroelastic.stability.linear_flow import LinearFlow
from ...base.arrays import Floats
from ...base.errors import InputError
from ...data.run import Run
from .rom import Rom

SMALL = 0.25  # of the trained amplitudes; much less would probe the model's ripples, not its trend
FASTEST = 0.25  # cycles per step


def linearise(rom: Rom, start: Run | None = None, *, frequency: float = 0) -> LinearFlow:
    """Linearise a model about the state to which it settles while the wing is at rest.

    Args:
        start: The warm start, which also chooses the flow condition. Default: the model's own.
        frequency: Widens the band to this frequency, if the training motion ended below it.
    """
    start = start or rom.start
    rom, surface = rom.at(start.condition), start.surface
    if surface.modes is None or not len(surface.triangles):
        raise InputError("Generalised forces need cells and mode shapes. Give the run both.")
    amplitudes = small_amplitudes(rom)
    if not amplitudes.all():
        raise InputError(
            f"Mode {amplitudes.argmin() + 1} never moved in training, so its forces are unknown. "
            "Train on a run that moves it."
        )
    loads, domain = Loads.on(surface, Planform(surface)), rom.domain
    outputs = (loads.weights * loads.references)[:, FORCES].T
    band = cycles_per_step(rom, frequency * domain.step) / domain.step
    flow = LinearFlow.of(lambda: rom.march(start, outputs=outputs), amplitudes, band, domain.step)
    return replace(flow, mach=domain.mach, chord=domain.chord, speed=domain.speed)


def small_amplitudes(rom: Rom) -> Floats:
    return SMALL * (rom.training_range.highest - rom.training_range.lowest) / 2


def cycles_per_step(rom: Rom, needed: float) -> float:
    """The band in which to linearise: the trained one, or as far as is `needed` and resolved."""
    return float(np.clip(needed, min(rom.training_range.band.max(), FASTEST), FASTEST))
