"""Pictures of pressure on the suction side."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from PIL import Image
from scipy.sparse import csr_array

from ....aeroelastic.planform.grid import PlanformGrid
from ....aeroelastic.planform.planform import Planform
from ....base.arrays import Bools, Floats
from ....report.blocks import PREDICTED, SOLVED, Picture, drawing
from ..trials import Trial

SPAN_FRACTIONS = (0.7, 0.8)
FRAMES = 50
PIXELS = 300


@dataclass(frozen=True)
class Atlas:
    """Draws fields on one planform, with the span across the page and the flow down it."""

    planform: Planform
    cuts: PlanformGrid
    to_pixels: csr_array
    outside: Bools

    @classmethod
    def of(cls, planform: Planform) -> Self:
        y = np.linspace(planform.y.min(), planform.y.max(), PIXELS)
        y = y[::-1] if planform.frame.mirrored else y
        x = np.linspace(planform.leading.min(), planform.trailing.max(), PIXELS)[:, None]
        nose, tail = planform.edges_at(y)
        xi = (x - nose) / (tail - nose)
        grid, on_top = planform.fitted_grid(160, 200), np.ones(xi.size, bool)
        pixels = replace(grid, point_xi=xi.ravel(), point_y=np.tile(y, PIXELS), upper=on_top)
        stations = planform.root + np.array(SPAN_FRACTIONS) * (planform.tip - planform.root)
        cuts = planform.grid(np.sin(np.linspace(0.02, 1.5, 200)) ** 2, stations)
        return cls(planform, cuts, pixels.to_points @ grid.to_grid, (xi < 0) | (xi > 1))

    def raster(self, field: Floats) -> Floats:
        return np.where(self.outside, np.nan, (self.to_pixels @ field).reshape(PIXELS, PIXELS))

    @property
    def aspect(self) -> float:
        """Height over width: true to scale, but for a section."""
        wing = self.planform
        depth = wing.trailing.max() - wing.leading.min()
        return 0.6 if wing.is_section else float(np.clip(depth / np.ptp(wing.y), 0.15, 1))

    @property
    def row_height(self) -> float:
        return 2.8 * self.aspect + 0.4

    def maps(self, trial: Trial, solver: str) -> Picture:
        last = len(trial.score.by_step) - 1
        sides = trial.solved, trial.predicted
        rows = {
            "cp at the last step": [side.cp[last:][0] for side in sides],
            "mean cp": [side.moments.mean for side in sides],
            "RMS cp": [side.moments.rms for side in sides],
        }
        with drawing(10, 3 * self.row_height) as figure:
            for panels, (title, (true, found)) in zip(
                figure.subplots(3, 3), rows.items(), strict=True
            ):
                colours = "magma" if title.startswith("RMS") else "viridis"
                self._compare(figure, panels, [true], [found], solver, title, colours)
            return Picture.of(figure, "The suction side from above; the flow runs down the page.")

    def chordwise(self, trial: Trial, solver: str) -> Picture:
        count = len(trial.score.by_step)
        fractions = SPAN_FRACTIONS[: 1 if self.planform.is_section else None]
        with drawing(10, 2.9) as figure:
            panels = figure.subplots(1, 2 * len(fractions), sharey=True).reshape(-1, 2).T
            for row, step in zip(panels, (count // 2, count - 1), strict=True):
                true, found = (
                    self.cuts.images(side.cp[step : step + 1])[0]
                    for side in (trial.solved, trial.predicted)
                )
                for cut, (axes, fraction) in enumerate(zip(row, fractions, strict=True)):
                    lines = axes.plot(self.cuts.xi, true[:, cut].T, color=SOLVED)
                    lines += axes.plot(self.cuts.xi, found[:, cut].T, "--", color=PREDICTED)
                    where = "" if self.planform.is_section else f"{fraction:.0%} span, "
                    axes.set(title=f"{where}step {step + 1}", xlabel="x / c")
            panels[0, 0].set_ylabel("cp")
            panels[0, 0].invert_yaxis()
            panels[0, 0].legend(lines[::2], [solver, "ROM"], loc="lower center")
            return Picture.of(
                figure, "Chordwise pressure, half way through the free run and at its end."
            )

    def animation(self, trial: Trial, solver: str) -> Picture:
        count = len(trial.score.by_step)
        rows = slice(max(count - 2 * FRAMES, 0), count, 2)
        true, found = (
            s.cp[rows] - trial.solved.moments.mean for s in (trial.solved, trial.predicted)
        )
        with drawing(10, self.row_height) as figure:
            canvas = FigureCanvasAgg(figure)
            images = self._compare(
                figure, figure.subplots(1, 3), true, found, solver, "cp - mean", ""
            )
            canvas.draw()  # type: ignore[no-untyped-call]
            frames = []
            for fields in zip(true, found, found - true, strict=True):
                for image, field in zip(images, fields, strict=True):
                    image.set_data(self.raster(field))
                    figure.draw_artist(image)
                frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())[..., :3].copy()))  # type: ignore[no-untyped-call]
        buffer = io.BytesIO()
        frames[0].save(
            buffer, "webp", save_all=True, append_images=frames[1:], duration=80, quality=60
        )
        return Picture(buffer.getvalue(), "The end of the free run, about the solved mean.", "webp")

    def _compare(
        self,
        figure: Figure,
        panels: Sequence[Axes],
        true: Sequence[Floats] | Floats,
        found: Sequence[Floats] | Floats,
        solver: str,
        title: str,
        colours: str,
    ) -> list[AxesImage]:
        """Draw the first of each, on scales that suit all. No `colours` means signed values."""
        upper = self.planform.upper
        values, errors = np.asarray(true)[:, upper], np.subtract(found, true)[:, upper]
        low, high = np.percentile(values, [0.2, 99.8])
        if not colours:
            low, high = min(low, -high), max(high, -low)
        reach = max(float(np.percentile(abs(errors), 99.9)), 1e-6) if colours else high
        images = [
            self._draw(panels[0], true[0], f"{solver}: {title}", colours or "RdBu_r", low, high),
            self._draw(panels[1], found[0], f"ROM: {title}", colours or "RdBu_r", low, high),
            self._draw(panels[2], found[0] - true[0], f"ROM - {solver}", "RdBu_r", -reach, reach),
        ]
        figure.colorbar(images[1], ax=panels[:2], shrink=0.8, pad=0.01)
        figure.colorbar(images[2], ax=panels[2], shrink=0.8)
        return images

    def _draw(
        self, axes: Axes, field: Floats, title: str, colours: str, low: float, high: float
    ) -> AxesImage:
        axes.set_title(title)
        axes.set_axis_off()
        return axes.imshow(
            self.raster(field),
            colours,
            aspect=self.aspect,
            interpolation="nearest",
            vmin=low,
            vmax=high,
        )
