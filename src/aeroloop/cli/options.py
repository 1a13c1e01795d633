"""Options that several commands share."""

import tomllib
from typing import Annotated, Any

import typer

from ..base.errors import InputError

Set = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one setting.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def assignments(pairs: list[str] | None) -> dict[str, Any]:
    """Parse ``key=value`` pairs. A value is TOML where it can be, and otherwise text."""
    parsed = {}
    for pair in pairs or []:
        key, equals, text = pair.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{pair!r} sets nothing. Write KEY=VALUE.")
        try:
            parsed[key.strip()] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            parsed[key.strip()] = text
    return parsed
