"""What the readers of structural results share: joining the shapes with their nodes."""

from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np

from ..base.errors import InputError
from ..data.modes import Modes, StatedUnits
from ..data.nodal_results import Analysis, NodalResults
from ..data.nodes import Nodes
from ..plugin.mode_source import ModeFileSettings
from .reading import reading

MOST_BYTES = 20_000_000_000


class ModeReader(ABC):
    """A `ModeSource` for one program's files. It need only recognise them and list their results.

    Attributes:
        remedy: How to get modes out of the program.
        decks: The suffixes under which the model may lie beside its results.
        has_local_axes: Whether shapes may be in axes that only the program's own model defines.
    """

    remedy: str
    decks: tuple[str, ...] = ()
    has_local_axes = False
    wanted: Analysis = "vibration"

    def __init__(self, settings: ModeFileSettings) -> None:
        self.geometry = settings.geometry

    @abstractmethod
    def recognises(self, path: Path) -> bool: ...

    @abstractmethod
    def results(self, path: Path) -> NodalResults: ...

    def modes(self, path: Path | None) -> Modes:
        if path is None:
            raise InputError("This source reads its modes from a file. Give `file`.")
        if path.stat().st_size > MOST_BYTES:
            raise InputError(
                f"{path} is over {MOST_BYTES // 10**9} GB. Write fewer nodes or modes."
            )
        with reading(path):
            results = self.results(path)
            if results.is_model:
                return _without_results(_required(results.nodes))
            modes = results.modes(self.wanted, self.remedy)
            local = self.wanted not in results.in_global_axes
            if self.geometry is None and results.nodes.rows:
                return results.nodes.place(modes, local)
        if (geometry := self.geometry or self.beside(path, *self.decks)) is None:
            return modes
        if self.geometry is None:
            modes = modes.noting(f"Took the nodes from {geometry.name}.")
        with reading(geometry):
            if self.recognises(geometry):
                return _required(self.results(geometry).nodes).place(modes, local)
            if self.has_local_axes and local:
                modes = modes.noting("Without the model, the shapes are taken to be in basic axes.")
            return _required(_nodes_in(geometry)).place(modes)

    def beside(self, path: Path, *suffixes: str) -> Path | None:
        """Find another file of the same program and name."""
        names = (path.with_suffix(case(s)) for s in suffixes for case in (str.lower, str.upper))
        return next((name for name in names if name != path and self.recognises(name)), None)


def _nodes_in(path: Path) -> Nodes:
    from .loading import read_modes

    other = read_modes(path)
    if other.points is None:
        return Nodes()
    return Nodes.of(other.node_ids, other.points, other.units.points)


def _required(nodes: Nodes) -> Nodes:
    if not nodes.rows:
        raise InputError("it has no coordinates of nodes. Give the model that defines the nodes.")
    return nodes


def _without_results(nodes: Nodes) -> Modes:
    """A model can serve as the geometry of another file."""
    node_ids, points = nodes.positions()
    shapes, notes = np.empty((0, len(points), 3)), ["This is a model without results."]
    return Modes(node_ids, points, shapes, np.empty(0), notes=notes, units=StatedUnits(nodes.unit))
