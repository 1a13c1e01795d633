"""What a report is made of. All text in a block stays text."""

import base64
import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatterMathtext, LogLocator, NullFormatter

# Solved and predicted numbers keep these colours in every plot.
SOLVED = "#1b1b1b"
PREDICTED = "#d55e00"
BASELINE = "#0072b2"


@dataclass(frozen=True)
class Text:
    text: str
    tone: Literal["plain", "good", "warning"] = "plain"


@dataclass(frozen=True)
class Grid:
    """A table. Floats are shown to four significant digits, and None as a dash."""

    header: Sequence[str]
    rows: Sequence[Sequence[str | float | None]]
    caption: str = ""


@dataclass(frozen=True)
class Picture:
    image: bytes
    caption: str
    format: Literal["png", "webp"] = "png"

    @classmethod
    def of(cls, figure: Figure, caption: str) -> Self:
        """Render a figure. Call this inside the `drawing` block that made it."""
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            # The usual labels of a log axis are mathtext, which `drawing` turns off.
            if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
                low, high = sorted(axis.get_view_interval())
                if high < 30 * low:
                    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter(NullFormatter())
        buffer = io.BytesIO()
        with warnings.catch_warnings():  # the tables beside a picture spell every name in full
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            figure.savefig(buffer, format="png")
        return cls(buffer.getvalue(), caption)

    @property
    def uri(self) -> str:
        return f"data:image/{self.format};base64,{base64.b64encode(self.image).decode()}"


Block: TypeAlias = Text | Grid | Picture


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@contextmanager
def drawing(width: float = 10, height: float = 4) -> Iterator[Figure]:
    """Yield an empty figure, sized in inches, in the style of all reports."""
    with matplotlib.rc_context(
        {
            "text.parse_math": False,  # users' names may hold dollar signs
            "font.size": 9,
            "axes.titlesize": 10,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "lines.linewidth": 1.3,
            "legend.frameon": False,
        }
    ):
        yield Figure(figsize=(width, height), dpi=110, layout="constrained")
