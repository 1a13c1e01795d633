"""A solver whose model is a file of the user's, into which a design can be written back."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

# The solver that opens a model file, which it takes as its setting `model`.
DEFAULT_SOLVER = "shell_fe"

# Solves the model as it stands, with some more settings, and returns the outputs.
Trial: TypeAlias = Callable[[Mapping[str, Any]], Mapping[str, Any]]


@runtime_checkable
class StudyStarter(Protocol):
    """The settings of a solver that can write a study for its model file."""

    def first_study(self, reference: str, solve: Trial) -> str:
        """Return the text of a study file, which names the model by `reference`."""


@runtime_checkable
class DesignWriter(Protocol):
    def as_written(self, design: Mapping[str, float]) -> dict[str, float]:
        """Round a design to the digits that the file has room for."""

    def write_design(self, design: Mapping[str, float], folder: Path) -> list[Path]:
        """Copy the model into `folder` with this design in it.

        Return the files, the main one first, or none if this model came from no file.
        """
