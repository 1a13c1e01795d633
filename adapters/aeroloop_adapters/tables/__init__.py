"""Result tables."""

from typing import Literal

from aeroloop import Plugin, Settings, hookimpl


class TableSettings(Settings):
    sheet: str | int | None = None
    """The worksheet of an xlsx file; by default the largest visible one."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for a file in which every number could be read in two ways."""
    invalidated: bool = False
    """Whether to keep the rows that a Workbench log has invalidated."""


@hookimpl
def aeroloop_data_sources() -> list[Plugin]:
    summary = "CSV, TSV, whitespace and xlsx tables, and Workbench design points."
    return [Plugin("table", summary, f"{__name__}.source:TableSource", TableSettings)]
