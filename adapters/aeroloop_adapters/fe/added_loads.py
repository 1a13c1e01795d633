"""Adds load cases from tables and Nastran files to any shell model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import InputError, suggest
from aeroloop.data.fittings import carried
from aeroloop.data.shell_model import LoadCase, ShellModel, ShellSource, SizedModel
from aeroloop.io.columns import find, has
from aeroloop.io.force_columns import NAMES, force_columns
from aeroloop.io.frames import naming
from aeroloop.io.loading import read_table

from ..nastran.cases import case_name, chosen_subcases, load, load_sets
from ..nastran.deck import NastranDeck
from ..nastran.model import NastranModel
from ..nastran.modes import NastranModes

# A load that is on no node is spread over at least this many.
NEAREST = 9
# Shares of the model's size: a load is on a node, and it is too far from any to be meant so.
ON_NODE, ASTRAY = 1e-6, 0.25


class PointLoads(NamedTuple):
    """Forces and moments (k, 6) at points (k, 3)."""

    points: Floats
    values: Floats


class WithLoads:
    """A source with the cases in some `files`. Each also takes the loads of the case `together`."""

    def __init__(self, source: ShellSource, files: Sequence[Path], together: str | None) -> None:
        for file in files:
            if not file.is_file():
                raise InputError(f"loads: {file} does not exist. Check the path.")
        self.source, self.files, self.together = source, files, together
        self.refinement = source.refinement

    @cached_property
    def decks(self) -> dict[Path, NastranDeck]:
        return {
            f: NastranDeck(f)
            for f in self.files
            if f.suffix.lower() in (*NastranModes.decks, ".inc")
        }

    def fingerprint(self) -> dict[str, Any]:
        files = [self.decks[f].fingerprint() if f in self.decks else f for f in self.files]
        names = [file.stem for file in self.files]
        return self.source.fingerprint() | {"loads": [names, files, self.together]}

    def model(self, refinement: Mapping[str, Any]) -> ShellModel:
        model = self.source.model(refinement)
        if self.together and self.together not in model.cases:
            hint = suggest(self.together, model.cases)
            raise InputError(f"loads_with: the model has no case {self.together!r}. {hint}")
        cases = dict(model.cases)
        for file in self.files:
            if not (added := self._cases(file, model, refinement)):
                raise InputError(f"{file.name} holds no load case. Give it one, or leave it out.")
            for name, case in added.items():
                if name in cases:
                    raise InputError(f"{file.name}: there already is a case {name!r}. Rename one.")
                base = model.cases.get(self.together or "")
                cases[name] = LoadCase(*map(np.add, case, base)) if base else case
        return replace(model, cases=cases)

    def notes(self, sized: SizedModel) -> dict[str, str]:
        remarks = [f"{f.name}: {text}" for f, deck in self.decks.items() for text in deck.remarks]
        return self.source.notes(sized) | ({"loads": "; ".join(remarks)} if remarks else {})

    def as_written(self, design: Mapping[str, float]) -> dict[str, float]:
        return self.source.as_written(design)

    def write_design(self, design: Mapping[str, float], folder: Path) -> list[Path]:
        return self.source.write_design(design, folder)

    def _cases(
        self, file: Path, model: ShellModel, refinement: Mapping[str, Any]
    ) -> dict[str, LoadCase]:
        deck = self.decks.get(file)
        if deck and not deck.positions:
            if not isinstance(self.source, NastranModel):
                raise InputError(
                    f"{file.name} has no GRIDs, and the numbers of this model's nodes change with "
                    "its mesh. Add the GRIDs that are loaded, or give the loads as a table."
                )
            return self.source.cases_in(deck, refinement)
        found = _in_deck(deck) if deck else _in_table(file, model.length_unit)
        return {name: _spread(loads, model, file) for name, loads in found.items()}


def _in_deck(deck: NastranDeck) -> dict[str, PointLoads]:
    found = {}
    for name, terms in load_sets(deck, chosen_subcases(deck), deck.path.stem).items():
        points, values = np.zeros((len(terms), 3)), np.zeros((len(terms), 2, 3))
        for i, (factor, card) in enumerate(terms):
            if card.name not in ("FORCE", "MOMENT"):
                raise card.error("is in a file with GRIDs of its own. Use FORCE and MOMENT there.")
            points[i] = deck.position(card, card.integer(1))
            values[i, int(card.name == "MOMENT")] = factor * load(deck, card, points[i])
        found[name] = PointLoads(points, values.reshape(-1, 6))
    return found


def _in_table(path: Path, length: str) -> dict[str, PointLoads]:
    table = read_table(path)
    with naming(path):
        columns = force_columns(table, length, others=["case"])
    if not (columns.keys() >= set(NAMES[:3]) and columns.keys() & set(NAMES[3:])):
        raise InputError(f"{path.name} needs the columns x, y and z, and fx, fy or fz. Add them.")
    rows = np.column_stack([columns.get(name, np.zeros(len(table.frame))) for name in NAMES])
    named = has(table, "case")
    written = table.written[find(table, "case")].cells if named else [path.stem] * len(rows)
    names = np.array([case_name(cell) for cell in written])
    if not all(names):
        raise InputError(f"{path.name} has a row with no case. Name the case in every row.")
    return {
        name: PointLoads(*np.hsplit(rows[names == name], [3]))
        for name in dict.fromkeys(names.tolist())
    }


def _spread(loads: PointLoads, model: ShellModel, file: Path) -> LoadCase:
    """A load on a node stays there. Any other reaches as far as the next load, or a few nodes."""
    points = model.quads.points
    linked = [link.follower for link in model.links] + [link.leaders[0] for link in model.links]
    walls = np.union1d(model.quads.cells, model.beams.ends)
    used, size = np.union1d(walls, np.array(linked, int)), np.ptp(points, axis=0).max()
    gaps, closest = KDTree(points[used]).query(loads.points)
    distinct = np.unique(loads.points, axis=0)
    shrunk = len(distinct) > 1 and np.abs(distinct).max() < 0.003 * size
    if shrunk or gaps.max() > ASTRAY * size:
        raise InputError(
            f"{file.name}: its loads lie from {loads.points.min(axis=0)} to "
            f"{loads.points.max(axis=0)}, and the model from {points.min(axis=0)} to "
            f"{points.max(axis=0)}. Give them in the model's units and axes."
        )
    nodal, on_node = np.zeros((len(points), 6)), gaps <= ON_NODE * size
    np.add.at(nodal, used[closest[on_node]], loads.values[on_node])
    tree, apart = KDTree(points[walls]), KDTree(distinct).query(loads.points, [2])[0][:, 0]
    areas = model.quads.gather(np.abs(model.quads.areas))[walls] if len(model.quads) else 0 * walls
    areas = np.where(areas > 0, areas, areas.mean() or 1)
    least = 1.2 * tree.query(loads.points, [min(NEAREST, len(walls))])[0][:, 0]
    reaches = np.maximum(least, np.where(apart < ASTRAY * size, apart, 0))
    for i in np.flatnonzero(~on_node):
        near = tree.query_ball_point(loads.points[i], reaches[i])
        arms = points[walls[near]] - loads.points[i]
        weights = areas[near] * (1 - np.linalg.norm(arms, axis=1) / reaches[i])
        # Only nodes that lie on one line need moments of their own.
        extents = np.linalg.svd(arms - arms.mean(axis=0), compute_uv=False)
        turning = reaches[i] ** 2 * (extents[1] < 0.01 * extents[0])
        rigid = carried(arms)
        weighted = rigid * np.outer(weights, np.repeat([1, turning], 3))[..., None]
        inertia = np.tensordot(weighted, rigid, ((0, 1), (0, 1)))
        nodal[walls[near]] += weighted @ np.linalg.solve(inertia, loads.values[i])
    return LoadCase(nodal[:, :3], np.zeros(3), nodal[:, 3:])
