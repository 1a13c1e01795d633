"""The study file, with the command line's choices laid over it."""

import sys
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..base.errors import InputError
from ..plugin.registry import Entry, Registry
from ..plugin.settings import merged, nested
from ..plugin.study import StudyFile

MOST_BYTES = 1_000_000


def open_study(
    study: str | Path | Mapping[str, Any] | None,
    plugins: Sequence[str] = (),
    overrides: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
) -> StudyFile:
    """Read a study from a file or a dict; with neither, the example that fits `plugins`."""
    registry = registry or Registry.installed()
    if not registry.of_kind("study"):  # a registry that was filled by hand
        registry.register(sys.modules[__package__], "aeroloop")
    chosen = [registry.find(name, "surrogate", "optimizer", "solver", "study") for name in plugins]
    source = Path(study) if isinstance(study, str | Path) else None
    if isinstance(study, Mapping):
        tables, name, folder = merged({}, study), "study", Path()
    elif source:
        tables, name, folder = read_toml(source), source.name, source.parent
    else:
        tables = {entry.kind: _switched(None, entry, registry) for entry in chosen}
        plugin = _study_for(tables, registry).plugin
        if plugin.example is None:
            raise InputError(f"The study {plugin.name!r} has no example. Give a study file.")
        tables, folder = read_toml(plugin.example), plugin.example.parent
        name = folder.name if plugin.example.stem == "study" else plugin.example.stem
        for entry in chosen:
            tables = merged(tables, entry.plugin.study)
    for entry in chosen:
        tables[entry.kind] = _switched(tables.get(entry.kind), entry, registry)
    tables = merged(tables, nested(overrides or {}))
    return StudyFile(_study_for(tables, registry), tables, name, folder, registry, source)


def _study_for(tables: Mapping[str, Any], registry: Registry) -> Entry:
    """Return the study that is named, or else the one that knows most of the tables and plugins."""
    named = {
        kind: table.get("plugin") if isinstance(table, Mapping) else table
        for kind, table in tables.items()
    }
    if "study" in named:
        return registry.find(str(named["study"]), "study")
    jobs = [e.plugin.job for e in registry.entries if named.get(e.kind) == e.plugin.name]

    def fit(entry: Entry) -> tuple[int, int, bool]:
        known = entry.plugin.settings.model_fields.keys() & {str(key).lower() for key in tables}
        return len(known), jobs.count(entry.plugin.job), entry.package == "aeroloop"

    return max(registry.of_kind("study"), key=fit)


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
    if path.suffix.lower() in (".bdf", ".nas", ".dat"):
        raise InputError(f"{path} is a model. `aeroloop init {path} DIR` writes a study of it.")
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
