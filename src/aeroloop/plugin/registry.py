"""Finds installed plugins and builds them by name."""

import logging
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import pluggy

from ..base.errors import InputError, suggest
from . import hookspecs
from .hookspecs import Plugin
from .settings import Settings, validate

log = logging.getLogger(__name__)

Kind: TypeAlias = Literal["data_source", "mode_shapes", "solver", "surrogate", "optimizer", "study"]
HOOKS: dict[Kind, str] = {
    "data_source": "aeroloop_data_sources",
    "mode_shapes": "aeroloop_mode_shapes",
    "solver": "aeroloop_solvers",
    "surrogate": "aeroloop_surrogates",
    "optimizer": "aeroloop_optimizers",
    "study": "aeroloop_studies",
}


@dataclass(frozen=True)
class Entry:
    """A registered plugin, with its kind and the package that offers it."""

    plugin: Plugin
    kind: Kind
    package: str

    def configure(self, given: Mapping[str, Any], folder: Path = Path()) -> Settings:
        """Check `given` against the plugin's settings. Relative paths start from `folder`."""
        return validate(self.plugin.settings, given, f"{self.kind} {self.plugin.name!r}", folder)

    def build(self, settings: Settings, *arguments: object) -> Any:
        """Import the plugin's code and return its working object."""
        factory = self.plugin.factory
        try:
            make = pkgutil.resolve_name(factory) if isinstance(factory, str) else factory
        except Exception as error:
            raise InputError(
                f"{self.kind} {self.plugin.name!r} cannot be loaded: {error!r}. "
                f"Repair or reinstall the package {self.package}."
            ) from error
        return make(settings, *arguments)


class Registry:
    """The plugins that a study may use."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.broken: dict[str, str] = {}

    @classmethod
    def installed(cls) -> Self:
        """Register every entry point. A broken one is named, and the others still load."""
        registry = cls()
        for point in entry_points(group="aeroloop"):
            package = point.dist.name if point.dist else point.module
            try:
                registry.register(point.load(), package)
            except (Exception, SystemExit) as error:
                label = f"{point.name} (package {package})"
                registry.broken[label] = f"{type(error).__name__}: {error}"
                log.warning("Plugin %s is broken and left out. %s", label, registry.broken[label])
        return registry

    def register(self, hooks: object, package: str = "local") -> None:
        """Add what the hook implementations of a module or object offer: all of it, or nothing."""
        manager = pluggy.PluginManager("aeroloop")
        manager.add_hookspecs(hookspecs)
        manager.register(hooks)
        manager.check_pending()
        found = [
            Entry(plugin, kind, package)
            for kind, hook in HOOKS.items()
            for offered in getattr(manager.hook, hook)()
            for plugin in offered
        ]
        for entry in found:
            if not isinstance(entry.plugin, Plugin):
                raise TypeError(f"{HOOKS[entry.kind]} must return a list of aeroloop.Plugin")
        self.entries += found

    def describe(self) -> list[dict[str, Any]]:
        """List each plugin, with the JSON schema of each of its settings."""
        return [
            {
                "name": entry.plugin.name,
                "kind": entry.kind,
                "package": entry.package,
                "summary": entry.plugin.summary,
                "settings": entry.plugin.settings.model_json_schema().get("properties", {}),
            }
            for kind in HOOKS
            for entry in self.of_kind(kind)
        ]

    def of_kind(self, *kinds: Kind) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind in kinds]

    def find(self, name: str, *kinds: Kind) -> Entry:
        """Return the one plugin of these kinds that has this name."""
        candidates = self.of_kind(*kinds)
        matches = [entry for entry in candidates if entry.plugin.name == name]
        if len(matches) > 1:
            owners = " and ".join(f"{entry.package} ({entry.kind})" for entry in matches)
            raise InputError(f"The name {name!r} is taken by {owners}. Uninstall or rename one.")
        if not matches:
            hint = suggest(name, (entry.plugin.name for entry in candidates))
            if self.broken:
                hint += f" These plugins failed to load: {', '.join(self.broken)}."
            raise InputError(f"There is no {' or '.join(kinds)} named {name!r}. {hint}")
        return matches[0]

    def create(
        self,
        kind: Kind,
        name: str,
        settings: Mapping[str, Any] | None = None,
        folder: Path = Path(),
    ) -> Any:
        """Find a plugin, check its settings and build it."""
        entry = self.find(name, kind)
        return entry.build(entry.configure(settings or {}, folder))
