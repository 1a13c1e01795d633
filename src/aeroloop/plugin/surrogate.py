"""A surrogate: a model learned from a solver's answers, for tables or for pressure fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

from ..base.arrays import Floats, Tree
from ..data.run import Run, Snapshots
from .flow import Advance


class Storable(Protocol):
    """What every surrogate shares: its learned state is plain data."""

    def state(self) -> Tree:
        """Return all that was learned, as nested arrays, numbers and text."""

    def restore(self, state: Tree) -> None:
        """Take up a `state` in place of fitting."""


@runtime_checkable
class TableSurrogate(Storable, Protocol):
    """Maps rows of inputs to rows of outputs."""

    def fit(self, x: Floats, y: Floats, *, seed: int = 0, weights: Floats | None = None) -> None:
        """Learn from finite `x` (rows, inputs) and `y` (rows, outputs), forgetting earlier fits.

        `weights` (rows, outputs), between 0 and 1, says where accuracy matters. It may be ignored.
        """

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the outputs and their calibrated standard deviations, each (rows, outputs)."""


@runtime_checkable
class FieldSurrogate(Storable, Protocol):
    """Continues a history of surface pressure under a given modal motion."""

    @property
    def warm_start(self) -> int:
        """How many known snapshots a prediction needs. It may change when the model is fitted."""

    def fit(
        self,
        training: Sequence[Run],
        validation: Sequence[Run],
        *,
        seed: int = 0,
        checkpoint: Path | None = None,
    ) -> None:
        """Learn from runs on one surface with one time step. `checkpoint` may hold progress."""

    def predict(self, cp: Floats, q: Floats) -> Sequence[Snapshots]:
        """Run free from `cp` (warm_start, points) under each motion in `q` (cases, steps, modes).

        The motions include the warm start. Return the snapshots after it, for each case.
        """


@runtime_checkable
class Refinable(Protocol):
    """A field surrogate that can go on to learn from its validation data, once it is scored."""

    def refine(self, runs: Sequence[Run], *, seed: int = 0, checkpoint: Path | None = None) -> None:
        """Continue the fit on the whole runs."""


@runtime_checkable
class Steppable(Protocol):
    """A field surrogate that keeps its inner state from one step to the next."""

    def march(self, cp: Floats, q: Floats) -> Advance:
        """Start from `cp` and `q`, each of `warm_start` rows, and return the stepping function."""


@runtime_checkable
class Projectable(Protocol):
    """A steppable field surrogate that can give loads without building the field."""

    def march_outputs(self, cp: Floats, q: Floats, weights: Floats) -> Advance:
        """As `march`, but each step returns `weights @ cp`, for weights (outputs, points)."""


@runtime_checkable
class FieldEnsemble(Protocol):
    """A field surrogate whose prediction is the mean of several. Their spread shows its error."""

    def members(self) -> Sequence[FieldSurrogate]:
        """Return equally plausible models with the same `warm_start`, or none."""


@runtime_checkable
class Parametric(Protocol):
    """A field surrogate that spans flow conditions.

    If it is also `Refinable`, `refine` gets the whole runs in the order of the training runs.
    """

    def fit_conditions(
        self,
        training: Sequence[Run],
        validation: Sequence[Run],
        conditions: Floats,
        *,
        seed: int = 0,
        checkpoint: Path | None = None,
    ) -> None:
        """Learn as `fit` does, from runs that differ in their flow conditions.

        `conditions` has a row for each training run and then for each validation run, and a column
        for each quantity that varies, scaled to [-1, 1].
        """

    def at(self, condition: Floats) -> FieldSurrogate:
        """Return the model at one such row, to `predict` and `march` with."""


@dataclass(frozen=True)
class Curve:
    """A loss against training steps."""

    steps: Sequence[int]
    training: Sequence[float]
    validation: Sequence[float]


@runtime_checkable
class Traceable(Protocol):
    """A field surrogate that can show how its training went."""

    def curves(self) -> Mapping[str, Curve]:
        """Return the loss of each stage of the training, by the stage's name."""
