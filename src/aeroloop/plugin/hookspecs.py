"""The plugin contract: six hooks, each of which returns lazy factories.

A package names a module in the ``aeroloop`` entry-point group, and that module implements any of
these hooks. Every hook runs once, when the registry is first used, and every answer counts. Keep
the module light: import heavy libraries behind the factory.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

import pluggy

from .settings import Settings

hookspec = pluggy.HookspecMarker("aeroloop")
hookimpl = pluggy.HookimplMarker("aeroloop")

Job: TypeAlias = Literal["buffet", "sizing"]


@dataclass(frozen=True)
class Plugin:
    """One named thing that a package offers.

    Attributes:
        name: What users write after ``--plugin``. Unique within its kind.
        summary: One line for ``aeroloop plugins``.
        factory: Takes the settings and returns the working object. Written as
            ``"package.module:Name"``, it is imported only when needed. A study's is the study.
        settings: The model that checks the plugin's keys in a study file.
        job: Whether it deals in pressure fields or in tables of designs.
        study: Tables laid over the bundled study when this plugin is run without a study file.
        example: For a study, the study file that runs when none is given.
        template: Names, as ``"package.module:function"``, what writes a ready study into the
            folder that it is given. ``aeroloop init NAME`` calls it.
    """

    name: str
    summary: str
    factory: str | Callable[..., object]
    settings: type[Settings] = Settings
    job: Job = "sizing"
    study: Mapping[str, Any] = field(default_factory=dict)
    template: str | None = None
    example: Path | None = None


@hookspec
def aeroloop_data_sources() -> Sequence[Plugin]:
    """Offer readers of surface series or tables. Each factory returns a `DataSource`."""
    return ()


@hookspec
def aeroloop_mode_shapes() -> Sequence[Plugin]:
    """Offer sources of structural modes. Each factory returns a `ModeSource`."""
    return ()


@hookspec
def aeroloop_solvers() -> Sequence[Plugin]:
    """Offer solvers. Each factory returns a `Solver` or a `FlowSolver`."""
    return ()


@hookspec
def aeroloop_surrogates() -> Sequence[Plugin]:
    """Offer learned models. Each factory returns a `TableSurrogate` or a `FieldSurrogate`."""
    return ()


@hookspec
def aeroloop_optimizers() -> Sequence[Plugin]:
    """Offer search methods. Each factory returns an `Optimizer`."""
    return ()


@hookspec
def aeroloop_studies() -> Sequence[Plugin]:
    """Offer studies. Each is a function from its settings and a `Context` to an `Outcome`.

    The settings model has a field for each table of the study file, but for ``[execution]``.
    """
    return ()
