"""Lays out sections as one page that needs no other file and no network."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from .blocks import Section


def render(title: str, sections: Sequence[Section]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    environment.filters.update(shown=shown, kind=lambda block: type(block).__name__)
    return environment.get_template("page.html").render(title=title, sections=sections)


def shown(value: object) -> str:
    """Format a cell: four significant digits, but never fewer than a whole number has."""
    if value is None:
        return "\N{EN DASH}"
    if isinstance(value, dict | list):
        numbers = list(value.values() if isinstance(value, dict) else value) or [None]
        return f"{shown(min(numbers))} to {shown(max(numbers))}"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.4g}"
    return str(value)
