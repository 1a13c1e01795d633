"""Writes sections as one page that needs no other file and no network."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..io.writing import RESULT, atomic
from .blocks import Section


def write_page(path: Path, title: str, sections: Sequence[Section]) -> None:
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    environment.filters.update(shown=shown, kind=lambda block: type(block).__name__)
    page = environment.get_template("page.html").render(title=title, sections=sections)
    with atomic(path, RESULT) as scratch:
        scratch.write_text(page, encoding="utf-8")


def shown(value: object) -> str:
    """Format a cell: four significant digits, but never fewer than a whole number has."""
    if value is None:
        return "\N{EN DASH}"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.4g}"
    return str(value)
