"""Conformance checks for plugin authors. They work with any test runner:

@pytest.mark.parametrize("check", checks("surrogate", "my_model"), ids=str)
def test_conforms(check):
    check()
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..plugin.registry import Kind, Registry
from ..plugin.settings import Settings
from . import (
    field_surrogates,
    flow_solvers,
    optimizers,
    readers,
    solvers,
    studies,
    table_surrogates,
)
from .subject import ConformanceError, Subject

__all__ = ["Check", "ConformanceError", "checks"]


@dataclass(frozen=True)
class Check:
    """One promise that a plugin must keep. Calling it raises `ConformanceError` if it does not."""

    subject: Subject
    promise: Callable[[Subject, Path], None]

    def __str__(self) -> str:
        return f"{self.subject.entry.plugin.name}-{self.promise.__name__}"

    def __call__(self) -> None:
        with TemporaryDirectory() as folder:
            try:
                self.promise(self.subject, Path(folder))
            except Exception as error:
                found = error if isinstance(error, ConformanceError) else f"It raised {error!r}."
                raise ConformanceError(f"{self}: {self.promise.__doc__} {found}") from error


def checks(
    kind: Kind,
    name: str,
    settings: Mapping[str, Any] | None = None,
    *,
    sample: Any = None,
    registry: Registry | None = None,
) -> list[Check]:
    """Return the checks for one registered plugin.

    Args:
        settings: The plugin's own; choose ones that make it quick.
        sample: For a data source or a source of modes, a file that it reads. For a solver of
            designs, a question that it can answer. For a study, a study file or its tables.
    """
    registry = registry or Registry.installed()
    entry = registry.find(name, kind)
    fields = entry.plugin.job == "buffet"
    promises = {
        "data_source": readers.DATA_SOURCE,
        "mode_shapes": readers.MODE_SOURCE,
        "solver": (flow_solvers if fields else solvers).PROMISES,
        "surrogate": (field_surrogates if fields else table_surrogates).PROMISES,
        "optimizer": optimizers.PROMISES,
        "study": studies.PROMISES,
    }[kind]
    subject = Subject(
        entry, Settings() if kind == "study" else entry.configure(settings or {}), sample, registry
    )
    return [Check(subject, promise) for promise in promises]
