"""The study file, with the command line's choices laid over it."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..base.errors import InputError
from ..plugin.hookspecs import Job
from ..plugin.registry import Entry, Kind, Registry
from ..plugin.settings import AnySettings, Choice, validate

BUNDLED = Path(__file__).parents[1] / "templates"
BUNDLED_FOR_JOB: dict[Job, str] = {"buffet": "buffet", "sizing": "wing"}
BUFFET_TABLES = {"data", "sweep", "excitation", "response", "motions"}
MOST_BYTES = 1_000_000


@dataclass(frozen=True)
class StudyFile:
    """The tables of a study, before its job has checked them.

    Attributes:
        name: Names the study in messages, in its report and in its default output folder.
        folder: Where relative paths start.
        source: The user's file, if it came from one.
    """

    tables: dict[str, Any]
    name: str
    folder: Path
    registry: Registry
    source: Path | None = None

    @property
    def job(self) -> Job:
        return "buffet" if BUFFET_TABLES & set(map(str.lower, self.tables)) else "sizing"

    def parse(self, model: type[AnySettings]) -> AnySettings:
        return validate(model, self.tables, self.name, self.folder)

    def create(self, kind: Kind, choice: Choice) -> Any:
        """Build the plugin that one of this study's tables chooses."""
        entry = self.registry.find(choice.plugin, kind)
        if entry.plugin.job != self.job:
            raise InputError(
                f"{self.name}: the {kind} {choice.plugin!r} is for {entry.plugin.job} studies and "
                f"this is a {self.job} study. `aeroloop plugins` lists the others."
            )
        return entry.build(entry.configure(choice.settings, self.folder))


@dataclass(frozen=True)
class Outcome:
    """A finished study: its `summary.json`, whether it passed its checks, and lines to show."""

    folder: Path
    summary: dict[str, Any]
    passed: bool
    headlines: Sequence[str]


def open_study(
    study: str | Path | Mapping[str, Any] | None,
    plugins: Sequence[str] = (),
    overrides: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
) -> StudyFile:
    """Read a study from a file or a dict; with neither, the bundled one that fits `plugins`."""
    registry = registry or Registry.installed()
    chosen = [registry.find(name, "surrogate", "optimizer", "solver") for name in plugins]
    if isinstance(study, Mapping):
        tables, name, folder = merged({}, study), "study", Path()
    elif study is not None:
        tables, name, folder = read_toml(Path(study)), Path(study).name, Path(study).parent
    else:
        name = BUNDLED_FOR_JOB[chosen[0].plugin.job if chosen else "sizing"]
        tables, folder = read_toml(BUNDLED / name / "study.toml"), BUNDLED / name
        for entry in chosen:
            tables = merged(tables, entry.plugin.study)
    for entry in chosen:
        tables[entry.kind] = _switched(tables.get(entry.kind), entry, registry)
    source = Path(study) if isinstance(study, str | Path) else None
    return StudyFile(merged(tables, nested(overrides or {})), name, folder, registry, source)


def _switched(table: Any, entry: Entry, registry: Registry) -> dict[str, Any]:
    """Point a table at a plugin, dropping the settings that only the former plugin knows."""
    plugin = entry.plugin
    table = dict(table) if isinstance(table, Mapping) else {}
    if isinstance(table.get("plugin"), str) and table["plugin"] != plugin.name:
        former = registry.find(table["plugin"], entry.kind).plugin.settings.model_fields
        dropped = former.keys() - plugin.settings.model_fields.keys()
        table = {key: value for key, value in table.items() if key not in dropped}
    return {**table, "plugin": plugin.name}


def read_toml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such study file. `aeroloop init` writes one.")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES:,} bytes. Give a study's TOML file.")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Write decimals with a point, text in straight "
            "quotes and paths with forward slashes."
        ) from None


def nested(dotted: Mapping[str, Any]) -> dict[str, Any]:
    """Turn ``{"search.budget": 30}`` into ``{"search": {"budget": 30}}``."""
    tables: dict[str, Any] = {}
    for key, value in dotted.items():
        for part in reversed(key.split(".")):
            value = {part: value}
        tables = merged(tables, value)
    return tables


def merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Lay one set of tables over another, table by table."""
    result = dict(base)
    for key, value in over.items():
        below = result.get(key)
        if isinstance(value, Mapping):
            value = merged(below if isinstance(below, Mapping) else {}, value)
        result[key] = value
    return result
