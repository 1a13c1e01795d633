"""Commands that look into files and convert them."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

import aeroloop

from .options import Json, Set, assignments

commands = typer.Typer()

Files = Annotated[list[Path], typer.Argument(help="Files, a quoted pattern, or a case folder.")]
Geometry = Annotated[Path | None, typer.Option(help="The grid or model, if the files lack it.")]
Markers = Annotated[
    str | None, typer.Option(metavar="A,B", help="Boundary markers or zones, by number or name.")
]
Reader = Annotated[str | None, typer.Option(help="The reader. Default: chosen by the contents.")]

# Lists that have one item for each mode are printed side by side.
MODE_COLUMNS = {"numbers": "mode", "frequencies": "Hz", "masses": "mass", "kinds": "kind"}


@commands.command()
def inspect(
    files: Files,
    geometry: Geometry = None,
    markers: Markers = None,
    plugin: Reader = None,
    settings: Set = None,
    as_json: Json = False,
) -> None:
    """Say what a surface series, mode file, table, run or model holds."""
    options = _options(settings, geometry=geometry, markers=_items(markers), plugin=plugin)
    facts = aeroloop.inspect(files, **options)
    if as_json:
        typer.echo(json.dumps(facts, indent=2))
    else:
        typer.echo("\n\n".join("\n".join(_lines(each)) for each in facts.get("files", [facts])))


def _options(pairs: list[str] | None, **flags: Any) -> dict[str, Any]:
    from ..study import merged, nested

    given = {name: value for name, value in flags.items() if value is not None}
    return merged(given, nested(assignments(pairs)))


def _items(text: str | None) -> list[str] | None:
    return [item.strip() for item in text.split(",")] if text else None


def _lines(facts: Mapping[str, Any]) -> Iterator[str]:
    columns = [key for key in MODE_COLUMNS if facts.get(key) and facts["kind"] == "modes"]
    for key, value in facts.items():
        if key not in (*columns, "notes") and value not in (None, [], {}) and value is not False:
            between = " to " if key.endswith("_range") else ", "
            yield f"{key.replace('_', ' '):<15} {_shown(value, between)}"
    if columns:
        for row in zip(*([MODE_COLUMNS[key], *facts[key]] for key in columns), strict=True):
            yield "".join(f"{_shown(cell):<16}" for cell in row).rstrip()
    yield from facts.get("notes", [])


def _shown(value: Any, between: str = ", ") -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key} = {_shown(item)}" for key, item in value.items())
    if isinstance(value, list):
        return between.join(map(_shown, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else f"{value:.7g}" if isinstance(value, float) else str(value)
