"""Pressure at points without cells, such as taps."""

import numpy as np

from ....base.arrays import Floats
from ....report.blocks import PREDICTED, SOLVED, Picture, drawing
from ..trials import Trial


def by_tap(trial: Trial, points: Floats, solver: str) -> Picture:
    """Against position if the taps follow one line or section, or else against their number."""
    extent = np.ptp(points, axis=0)
    place, label = np.arange(1.0, len(points) + 1), "point"
    if np.sort(extent)[1] < 0.25 * extent.max():
        place, label = points[:, extent.argmax()], "xyz"[extent.argmax()]
    with drawing(10, 2.9) as figure:
        mean, rms, error = figure.subplots(1, 3, sharex=True)
        for side, name, marker, colour in (
            (trial.solved, solver, "o", SOLVED),
            (trial.predicted, "ROM", "x", PREDICTED),
        ):
            mean.plot(place, side.moments.mean, marker, color=colour, mfc="none", label=name)
            rms.plot(place, side.moments.rms, marker, color=colour, mfc="none")
        error.plot(place, trial.score.by_point, "x", color=PREDICTED)
        for axes, title in ((mean, "mean cp"), (rms, "RMS cp"), (error, "RMS error")):
            axes.set(title=title, xlabel=label)
        mean.invert_yaxis()
        mean.legend()
        return Picture.of(figure, "The pressure at each point over the free run.")
