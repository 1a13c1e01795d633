"""Reads an aerofoil's coordinates.

Selig's format runs from the trailing edge round the nose and back. Lednicer's counts the points of
each side, and then lists both from the nose.
"""

import re
from pathlib import Path
from unicodedata import normalize

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import InputError
from aeroloop.io.text import read_text

from .settings import Ordinates

MOST_BYTES = 2_000_000
STATIONS = (1 - np.cos(np.linspace(0, np.pi, 121))) / 2
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?", re.ASCII)
# Fractions of the chord: where both sides must reach, and from where a blunt edge is closed.
REACH, CLOSING = 0.97, 0.9
# Sides that cross by less than this share of the chord do so by rounding.
ROUNDING = 1e-3


def read_aerofoil(path: Path) -> Ordinates:
    """The section with a chord of 1, and with a sharp trailing edge for the skins to meet in."""
    if not path.is_file():
        raise InputError(
            f"aerofoil: {path.name!r} is no NACA four-digit or unreflexed five-digit section, and "
            f"there is no file {path}. Give such a name, or a Selig or Lednicer file."
        )
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"it is over {MOST_BYTES:,} bytes. Give one section's coordinates.")
        return _ordinates(_outline(_rows(read_text(path))))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _fields(line: str) -> list[str]:
    """A comma parts the numbers if nothing else does, and is otherwise a decimal mark."""
    text = normalize("NFKC", line).partition("#")[0].lower().replace("\u2212", "-")
    fields = [part for field in re.split(r"[\s;|\"]+", text) if (part := field.strip(","))]
    fields = fields[0].split(",") if len(fields) == 1 else fields
    return [field.replace(",", ".").replace("d", "e") for field in fields if field]


def _rows(text: str) -> Floats:
    """The numbers between the title and any remarks that follow."""
    lines = [_fields(line) for line in re.split(r"(?im)^camber line", text)[0].split("\n")]
    numeric = {n: row for n, row in enumerate(lines) if all(map(NUMBER.fullmatch, row))}
    pairs, triples = ([n for n, row in numeric.items() if len(row) == size] for size in (2, 3))
    kept = max(pairs, triples, key=len)
    if len(kept) < 7:
        raise InputError(
            "it has too few coordinates for an aerofoil. Give x and y, one point to a line."
        )
    for n in sorted(set(range(kept[0], kept[-1])) - set(kept)):
        if any(map(NUMBER.fullmatch, lines[n][:2])):
            raise InputError(f"line {n + 1} is no point like the others. Correct or remove it.")
    return np.array([lines[n] for n in kept], float)


def _outline(rows: Floats) -> Floats:
    """The points in Selig's order, one way round or the other."""
    if rows.shape[1] == 3:
        rows = rows[:, np.ptp(rows, axis=0) > 0]
    if rows.shape[1] == 3:  # x, upper and lower
        rows = rows[rows[:, 0].argsort()]
        return np.vstack([rows[::-1, [0, 1]], rows[:, [0, 2]]])
    if rows.shape[1] < 2 or not np.ptp(rows, axis=0).all():
        raise InputError("its points lie on one line. Give both sides of the section.")
    # No point lies as high above the others as Lednicer's counts do.
    if rows[0, 1] - rows[1:, 1].max() > np.ptp(rows[1:, 1]) and not (rows[0] % 1).any():
        rows = rows[1:]
    x = rows[:, 0]
    aft = x > (x.min() + x.max()) / 2
    if aft[0]:
        return rows
    end = int(np.argmax(aft & (np.diff(x, append=-np.inf) <= 0))) + 1
    first, second = rows[:end], rows[end:]
    if len(second) and second[0, 0] > second[-1, 0]:
        second = second[::-1]
    return np.vstack([first[::-1], second])


def _ordinates(outline: Floats) -> Ordinates:
    nose = int(outline[:, 0].argmin())
    outline = (outline - [outline[nose, 0], 0]) / np.ptp(outline[:, 0])
    lower, upper = sorted((_side(outline[nose::-1]), _side(outline[nose:])), key=np.sum)
    mean, thickness = (upper + lower) / 2, upper - lower
    if thickness.min() < -ROUNDING:
        where = STATIONS[thickness.argmin()]
        raise InputError(f"its sides cross at {where:.0%} of the chord. Check the points there.")
    if thickness.max() > 0.7:
        raise InputError("it is about as thick as it is long. Give x and y in the same unit.")
    thickness -= thickness[-1] * np.clip((STATIONS - CLOSING) / (1 - CLOSING), 0, 1) ** 2
    half = np.maximum(thickness, 4 * ROUNDING * STATIONS * (1 - STATIONS)) / 2
    # Rounded, so that the same section in another format has the same fingerprint.
    x, top, bottom = (np.round([STATIONS, mean + half, mean - half], 8) + 0).tolist()
    return Ordinates(x=x, upper=top, lower=bottom)


def _side(points: Floats) -> Floats:
    """The heights at `STATIONS` of a side that is listed from the nose."""
    from scipy.interpolate import PchipInterpolator

    x = points[:, 0]
    if x.max() < REACH:
        raise InputError(
            f"one side ends at {x.max():.0%} of the chord. Give both from nose to trailing edge."
        )
    if (back := np.maximum.accumulate(x) - x).max() > ROUNDING:
        raise InputError(
            f"one side turns back at {x[np.argmax(back > ROUNDING)]:.1%} of the chord. Give one "
            "section, with its points in Selig's or Lednicer's order."
        )
    x, first = np.unique(x, return_index=True)
    # A round nose is smooth in the square root of x.
    return np.asarray(PchipInterpolator(np.sqrt(x), points[first, 1])(np.sqrt(STATIONS)))
