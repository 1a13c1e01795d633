"""The loads along the span and the accelerations of a settled response."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ...aeroelastic.record import Record
from ...aeroelastic.stations import KINDS, Stations
from ...aeroelastic.statistics import design_peak, spectrum
from ...base.arrays import Floats
from .config import LoadSettings
from .elastic_wing import ElasticWing, require_near

USUAL_EXPOSURE = 1000  # periods of the slowest mode
SI = {"shear": "N", "bending": "N m", "torque": "N m", "acceleration": "m/s^2"}
SI |= {"displacement": "m", "time": "s", "frequency": "Hz", "pressure": "Pa"}


@dataclass(frozen=True)
class Gauges:
    """What is measured on a wing: three loads at each of S stations, and A accelerations.

    Attributes:
        points: By name, in the surface's axes.
        heaves: (M, A) the upward displacement of those points in each mode.
        exposure: The time for which design peaks are given.
        si: Whether the study states its units, which are then SI.
    """

    elastic: ElasticWing
    stations: Stations
    points: dict[str, Floats]
    heaves: Floats
    exposure: float
    si: bool

    @classmethod
    def of(cls, settings: LoadSettings, elastic: ElasticWing, si: bool) -> Self:
        planform, modes = elastic.wing.planform, elastic.modes
        stations = Stations.on(planform, np.unique([0, *settings.stations]), settings.axis)
        if names := list(settings.points):
            points = modes.axes.placed(np.array(list(settings.points.values())))
            require_near(elastic.wing, points, "loads.points: a point")
        else:
            tip = Stations.on(planform, np.ones(1), settings.axis)
            names, points = ["tip"], planform.frame.unturned(tip.centres)
        heaves = planform.frame.turned(modes.attach(points).carry(modes.structure))[..., 2]
        exposure = settings.exposure or USUAL_EXPOSURE / float(elastic.frequencies.min())
        return cls(elastic, stations, dict(zip(names, points, strict=True)), heaves, exposure, si)

    @property
    def content(self) -> str:
        """What the loads hold, to stand beside them wherever they are shown."""
        return "aerodynamic and inertia" if self.elastic.inertia else "aerodynamic only"

    def unit(self, quantity: str) -> str:
        return SI[quantity] if self.si else ""

    def labelled(self, name: str, quantity: str) -> str:
        return f"{name} [{SI[quantity]}]" if self.si else name

    def loads(self, record: Record, pressure: float) -> Floats:
        """(T, 3 S) by force summation."""
        return np.asarray(pressure * record.sums + record.acceleration @ self._inertia)

    def tables(self, record: Record, pressure: float, start: int) -> dict[str, pd.DataFrame]:
        """The history of a record that begins at step `start`, and its spectral densities."""
        wing, prefix = self.elastic.wing, "" if self.elastic.inertia else "aerodynamic_"
        shares = self.stations.spans / abs(wing.planform.tip - wing.planform.root)
        columns = [(f"{prefix}{kind}_{share:.4g}", kind) for share in shares for kind in KINDS]
        columns += [(f"acceleration_{name}", "acceleration") for name in self.points]
        columns += [(f"displacement_{n}", "displacement") for n in self.elastic.modes.numbers]
        moved = [record.acceleration @ self.heaves, record.q * self.elastic.modes.peaks]
        signals, step = np.hstack([self.loads(record, pressure), *moved]), wing.domain.step
        history = pd.DataFrame(signals.astype("f"), columns=[self.labelled(*c) for c in columns])
        time = step * (start + 1 + np.arange(len(signals)))
        history.insert(0, self.labelled("time", "time"), [f"{t:.10g}" for t in time])
        frequency, density = spectrum(signals, step)
        names = [f"{name} [({SI[kind]})^2/Hz]" if self.si else name for name, kind in columns]
        spectra = pd.DataFrame(density.astype("f"), columns=names)
        spectra.insert(0, self.labelled("frequency", "frequency"), frequency)
        return {"history": history, "spectra": spectra}

    @cached_property
    def _inertia(self) -> Floats:
        """(M, 3 S) the loads for a unit acceleration of each mode."""
        inertia, count = self.elastic.inertia, len(self.elastic.masses)
        if inertia is None:
            return np.zeros((count, self.stations.weights.shape[1]))
        return self.stations.of_forces(inertia.points, inertia.forces).reshape(count, -1)


@dataclass(frozen=True)
class Spread:
    """The mean and RMS of some signals, and how far above and below the mean their peaks lie."""

    mean: Floats
    rms: Floats
    above: Floats
    below: Floats

    @classmethod
    def of(cls, signals: Floats, exposure: float, period: float) -> Self:
        """`exposure` and the slowest `period` are in steps."""
        swings = signals - signals.mean(axis=0)
        peaks = (design_peak(sign * swings, exposure, period) for sign in (1, -1))
        return cls(signals.mean(axis=0), swings.std(axis=0), *peaks)

    @property
    def swing(self) -> Floats:
        return np.maximum(self.above, self.below)

    def summary(self, column: int) -> dict[str, float]:
        mean = float(self.mean[column])
        return {
            "mean": mean,
            "rms": float(self.rms[column]),
            "design_max": mean + float(self.above[column]),
            "design_min": mean - float(self.below[column]),
        }


@dataclass(frozen=True)
class BuffetLoads:
    """The statistics of one response.

    Attributes:
        aerodynamic: (3 S,) the RMS that the loads would have without inertia.
        spectra: The frequencies, and the densities of root bending and of the first acceleration.
    """

    gauges: Gauges
    loads: Spread
    accelerations: Spread
    aerodynamic: Floats
    spectra: tuple[Floats, Floats]

    @classmethod
    def of(cls, gauges: Gauges, record: Record, pressure: float, period: float) -> Self:
        step = gauges.elastic.wing.domain.step
        loads, felt = gauges.loads(record, pressure), record.acceleration @ gauges.heaves
        return cls(
            gauges,
            Spread.of(loads, gauges.exposure / step, period),
            Spread.of(felt, gauges.exposure / step, period),
            pressure * record.sums.std(axis=0),
            spectrum(np.column_stack([loads[:, KINDS.index("bending")], felt[:, 0]]), step),
        )

    @property
    def summary(self) -> dict[str, Any]:
        gauges, stations = self.gauges, self.gauges.stations
        centres = stations.planform.frame.unturned(stations.centres)
        return {
            "content": gauges.content,
            "stations": [
                {"span": float(span), "centre": centres[n].tolist()}
                | {kind: self.loads.summary(3 * n + k) for k, kind in enumerate(KINDS)}
                for n, span in enumerate(stations.spans)
            ],
            "accelerations": {
                name: self.accelerations.summary(n) for n, name in enumerate(gauges.points)
            },
        }
