"""Runs a study."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import NonNegativeInt, PositiveInt

from ..execution.context import Context
from ..execution.folder import default_folder
from ..plugin.registry import Registry
from ..plugin.settings import Listed, Settings, validate
from ..plugin.study import Outcome
from .study_file import open_study


class _Options(Settings):
    plugins: Annotated[list[str], Listed]
    seed: NonNegativeInt
    workers: PositiveInt


def run(
    study: str | Path | Mapping[str, Any] | None = None,
    *,
    plugins: Sequence[str] = (),
    out: str | Path | None = None,
    seed: int = 0,
    workers: int = 1,
    overrides: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
) -> Outcome:
    """Run a study, or resume the one in `out`, and leave its report and summary there.

    Args:
        study: A study file, or its tables as a dict. None runs the bundled study that fits.
        plugins: Names of a surrogate, an optimizer, a solver or a study to use.
        out: By default a folder under ``results/``, named after the study and the plugins.
        workers: How many solver calls may run at once.
        overrides: Single settings by dotted key, such as ``{"search.budget": 30}``.
        registry: The plugins to choose from; by default those installed.
    """
    options = validate(_Options, {"plugins": plugins, "seed": seed, "workers": workers}, "run")
    plugins, seed, workers = options.plugins, options.seed, options.workers
    opened = open_study(study, plugins, overrides, registry)
    name = "-".join([Path(opened.name).stem, *plugins])
    folder = Path(out or default_folder(name, opened.source))
    with Context(opened, folder, seed, workers) as context:
        return context.publish(context.run())
