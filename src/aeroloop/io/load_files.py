"""Load cases for structural solvers: a table of forces, Nastran cards and MAPDL commands.

Loads are (points, cases, 6): forces and then moments, in the model's own axes and units.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ..aeroelastic.spline.shape import spread_evenly
from ..base.arrays import Bools, Floats, Ints
from .frames import write_csv
from .writing import RESULT, atomic

MOST_POINTS = 2000
FIRST_SET = 9001
COMPONENTS = ("FX", "FY", "FZ", "MX", "MY", "MZ")


def lumped(points: Floats, forces: Floats) -> tuple[Floats, Floats]:
    """Move (P, cases, 3) forces to a few of their points, with the moments that this takes."""
    if len(points) <= MOST_POINTS:
        return points, np.dstack([forces, np.zeros_like(forces)])
    sample = np.random.default_rng(0).permutation(points)[: 20 * MOST_POINTS]
    sites = sample[spread_evenly(sample, MOST_POINTS)]
    nearest = KDTree(sites).query(points)[1]
    loads = np.zeros((len(sites), forces.shape[1], 6))
    arms = (points - sites[nearest])[:, None]
    np.add.at(loads, nearest, np.dstack([forces, np.cross(arms, forces)]))
    return sites, loads


def write_forces(
    path: Path, names: Sequence[str], points: Floats, loads: Floats, unit: str
) -> None:
    """A row for each loaded point of each case. `unit` is that of length, or "" if unknown."""
    force = "lbf" if unit in ("in", "ft") else "N"
    headers = [*"xyz", *map(str.lower, COMPONENTS)]
    units = np.repeat([unit, force, f"{force} {unit}"], 3)
    headers = [f"{name} [{u}]" if unit else name for name, u in zip(headers, units, strict=True)]
    case, point = np.nonzero(loads.any(axis=2).T)
    numbers = np.hstack([points[point], loads[point, case]]).astype(np.float32)
    frame = pd.DataFrame(numbers, columns=headers).iloc[:, : 9 if loads[..., 3:].any() else 6]
    frame.insert(0, "case", np.array(names)[case])
    write_csv(path, RESULT, frame)


class NodalLoads(NamedTuple):
    """Loads on the nodes of an FE model, which are found by their `points` if those are given."""

    title: str
    names: Sequence[str]
    nodes: Ints
    loads: Floats
    points: Floats | None = None

    def write_bulk(self, path: Path) -> None:
        """Subcases and then their cards, to be included in place of a deck's BEGIN BULK line."""
        lines = [f"$ {self.title}", "$ INCLUDE this in place of the subcases and of BEGIN BULK."]
        for number, name in enumerate(self.names, FIRST_SET):
            lines += [f"SUBCASE {number}", f"  LABEL = {name}", f"  LOAD = {number}"]
        lines.append("BEGIN BULK")
        if self.points is not None:
            for node, (x, y, z) in self._rows(self.points, self.loads.any(axis=(1, 2))):
                lines += [f"GRID*   {node:16}{0:16}{x:16.8E}{y:16.8E}", f"*       {z:16.8E}"]
        for number, case in enumerate(_cases(self.loads), FIRST_SET):
            for card, vectors in (("FORCE*", case[:, :3]), ("MOMENT*", case[:, 3:])):
                for node, (x, y, z) in self._rows(vectors, vectors.any(axis=1)):
                    lines.append(f"{card:8}{number:16}{node:16}{0:16}{1:16.1f}")
                    lines.append(f"*       {x:16.8E}{y:16.8E}{z:16.8E}")
        _write(path, lines)

    def write_apdl(self, path: Path) -> None:
        """Commands that write each case as a load step file, for LSSOLVE."""
        lines = [f"! {self.title}", "! Forces act along the nodes' own axes: do not rotate those."]
        lines += [f"! Read this with /INPUT in /SOLU, and then give LSSOLVE,1,{len(self.names)}."]
        nodes = list(map(str, self.nodes))
        if self.points is not None:
            nodes = ["NODE({:.7g},{:.7g},{:.7g})".format(*point) for point in self.points.tolist()]
        for number, (name, case) in enumerate(zip(self.names, _cases(self.loads), strict=True), 1):
            lines += [f"/TITLE,{name}", "FDELE,ALL,ALL", "FCUM,ADD"]
            entries = zip(np.argwhere(case).tolist(), case[case != 0].tolist(), strict=True)
            lines += [
                f"F,{nodes[node]},{COMPONENTS[k]},{value:.9g}" for (node, k), value in entries
            ]
            lines += ["FCUM,REPL", f"LSWRITE,{number}"]
        _write(path, lines)

    def _rows(self, vectors: Floats, kept: Bools | np.bool) -> Iterator[tuple[int, list[float]]]:
        return zip(self.nodes[kept].tolist(), vectors[kept].tolist(), strict=True)


def _cases(loads: Floats) -> Iterator[Floats]:
    """Each case without its round-off, which would put moments on nodes that cannot take any."""
    for case in loads.swapaxes(0, 1):
        yield np.where(abs(case) > 1e-10 * abs(case).max(), case, 0)


def _write(path: Path, lines: Sequence[str]) -> None:
    with atomic(path, RESULT) as scratch:
        scratch.write_text("\n".join([*lines, ""]), "ascii")
