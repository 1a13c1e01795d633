"""``aeroloop init su2``: a transonic aerofoil on springs, small enough for a laptop."""

import shutil
from pathlib import Path

import numpy as np

from aeroloop import Floats

AROUND, OUTWARD = 128, 24


def write_template(folder: Path) -> None:
    shutil.copytree(Path(__file__).with_name("case"), folder, dirs_exist_ok=True)
    write_mesh(folder / "aerofoil.su2")


def write_mesh(path: Path, around: int = AROUND, outward: int = OUTWARD) -> None:
    """Write an O-mesh of quadrilaterals in SU2's format, with markers `wall` and `farfield`."""
    points = _karman_trefftz(around, outward)
    here = np.arange(len(points)).reshape(outward + 1, around)
    ahead = np.roll(here, -1, axis=1)
    cells = np.stack([here[:-1], here[1:], ahead[1:], ahead[:-1]], axis=-1).reshape(-1, 4)
    lines = ["NDIME= 2", f"NELEM= {len(cells)}", *(f"9 {a} {b} {c} {d}" for a, b, c, d in cells)]
    lines += [f"NPOIN= {len(points)}", *(f"{x:.12g} {y:.12g}" for x, y in points), "NMARK= 2"]
    for name, ring in {"wall": 0, "farfield": -1}.items():
        lines += [f"MARKER_TAG= {name}", f"MARKER_ELEMS= {around}"]
        lines += [f"3 {a} {b}" for a, b in zip(here[ring], ahead[ring], strict=True)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _karman_trefftz(around: int, outward: int) -> Floats:
    """Map rings round a circle onto a symmetric aerofoil of unit chord, about 12 % thick."""
    offset, power = 0.07, 2 - 10 / 180  # the trailing edge has an angle of 10 degrees
    # The logarithm of the radius grows ever faster, to a far field some 25 chords away.
    logs = 4.6 * np.expm1(2.7 * np.linspace(0, 1, outward + 1)) / np.expm1(2.7)
    rings = np.exp(logs[:, None] + 2j * np.pi * np.arange(around) / around)
    circle = (1 + offset) * rings - offset
    ratio = ((circle - 1) / (circle + 1)) ** power
    plane = power * (1 + ratio) / (1 - ratio)
    plane = ((plane - plane[0].real.min()) / np.ptp(plane[0].real)).ravel()
    return np.column_stack([plane.real, plane.imag])
