"""What a study is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..base.errors import InputError
from .registry import Entry, Kind, Registry
from .settings import AnySettings, Choice, validate

if TYPE_CHECKING:
    from ..report.blocks import Section

SHARED = ("study", "execution")  # the keys that any study file may have


@dataclass(frozen=True)
class StudyFile:
    """The tables of a study, before they are checked.

    Attributes:
        entry: The study plugin that runs it.
        name: Names the study in messages, in its report and in its default output folder.
        folder: Where relative paths start.
        source: The user's file, if it came from one.
    """

    entry: Entry
    tables: dict[str, Any]
    name: str
    folder: Path
    registry: Registry
    source: Path | None = None

    def parse(self, model: type[AnySettings]) -> AnySettings:
        own = {key: table for key, table in self.tables.items() if key not in SHARED}
        return validate(model, own, self.name, self.folder)

    def find(self, kind: Kind, choice: Choice) -> Entry:
        """Return the plugin that one of this study's tables chooses."""
        entry, own = self.registry.find(choice.plugin, kind), self.entry.plugin
        if entry.plugin.job != own.job:
            raise InputError(
                f"{self.name}: the {kind} {choice.plugin!r} is for {entry.plugin.job} studies and "
                f"this is a {own.name} study. `aeroloop plugins` lists the others."
            )
        return entry

    def create(self, kind: Kind, choice: Choice) -> Any:
        entry = self.find(kind, choice)
        return entry.build(entry.configure(choice.settings, self.folder))


@dataclass(frozen=True)
class Outcome:
    """What a study found.

    Attributes:
        summary: Plain data for `summary.json`.
        headlines: Lines for the console.
        sections: Those of the report.
        passed: Whether the result passed its checks. If not, the exit status is 1.
        folder: Where the results are, once they are published.
    """

    summary: dict[str, Any]
    headlines: Sequence[str] = ()
    sections: "Sequence[Section]" = ()
    passed: bool = True
    title: str = ""
    folder: Path = Path()
