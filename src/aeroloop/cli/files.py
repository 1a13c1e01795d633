"""Commands that look into files and convert them."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

import aeroloop

from ..base.errors import InputError
from .options import Json, Set, assignments

commands = typer.Typer()

Files = Annotated[list[Path], typer.Argument(help="Files, a quoted pattern, or a case folder.")]
Geometry = Annotated[Path | None, typer.Option(help="The grid or model, if the files lack it.")]
Markers = Annotated[
    str | None, typer.Option(metavar="A,B", help="Boundary markers or zones, by number or name.")
]
Reader = Annotated[str | None, typer.Option(help="The reader. Default: chosen by the contents.")]
Select = Annotated[str | None, typer.Option(metavar="7,9", help="Mode numbers, as in the file.")]
Chord = Annotated[float | None, typer.Option(help="The reference chord, in the surface's unit.")]

# What the commands pass to the library themselves, so that --set cannot.
ARGUMENTS = {"paths", "files", "file", "surface", "out", "registry"}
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


@commands.command()
def convert(
    files: Files,
    out: Annotated[Path, typer.Option(help="RUN.h5; or for ParaView a .pvd file or a folder.")],
    geometry: Geometry = None,
    markers: Markers = None,
    motion: Annotated[Path | None, typer.Option(help="A table of modal amplitudes.")] = None,
    modes: Annotated[Path | None, typer.Option(help="What `aeroloop modes` wrote.")] = None,
    select: Select = None,
    steps: Annotated[str | None, typer.Option(metavar="FIRST:LAST", help="Steps to keep.")] = None,
    field: Annotated[str | None, typer.Option(help="The name of cp, if unusual.")] = None,
    time_step: Annotated[float | None, typer.Option(help="Seconds for one solver step.")] = None,
    mach: Annotated[float | None, typer.Option(help="Default: what the files say.")] = None,
    alpha_deg: Annotated[float | None, typer.Option(help="The incidence in degrees.")] = None,
    reynolds: Annotated[float | None, typer.Option(help="The Reynolds number.")] = None,
    chord: Chord = None,
    speed: Annotated[float | None, typer.Option(help="Of the free stream, in m/s.")] = None,
    request: Annotated[
        bool, typer.Option("--request", help="Keep the motion after the last snapshot, to predict.")
    ] = False,
    plugin: Reader = None,
    settings: Set = None,
) -> None:
    """Turn solver output and its motion into a run file, or a run file into ParaView files."""
    options = _options(
        settings,
        geometry=geometry,
        markers=_items(markers),
        motion=motion,
        modes=_options(None, file=modes, select=_items(select)) or None,
        steps=steps and steps.split(":"),
        field=field,
        time_step=time_step,
        mach=mach,
        alpha_deg=alpha_deg,
        reynolds=reynolds,
        chord=chord,
        speed=speed,
        request=request,
        plugin=plugin,
    )
    run = aeroloop.convert(files, out, **options)
    count, points = run.cp.shape
    typer.echo(f"Wrote {out}: {count} snapshots, {points} points, {run.q.shape[1]} modes.")


@commands.command()
def modes(
    surface: Annotated[Path, typer.Option(help="A grid, a solution, a case folder or a run.")],
    out: Annotated[Path, typer.Option(help="A .h5 or .vtu file, or a folder for all formats.")],
    file: Annotated[
        Path | None, typer.Argument(help="Nastran results, a universal file or a table.")
    ] = None,
    geometry: Annotated[Path | None, typer.Option(help="The nodes, if FILE lacks them.")] = None,
    markers: Markers = None,
    select: Select = None,
    units: Annotated[str | None, typer.Option(help="Of the structure: m, mm, in...")] = None,
    scale: Annotated[float | None, typer.Option(help="Surface size over structure size.")] = None,
    mirror: Annotated[str | None, typer.Option(help="symmetric or antisymmetric.")] = None,
    amplitude: Annotated[
        float | None, typer.Option(help="Scale each peak to this share of the chord.")
    ] = None,
    chord: Chord = None,
    plugin: Reader = None,
    settings: Set = None,
) -> None:
    """Spline mode shapes onto a surface, and draw them."""
    options = _options(
        settings,
        geometry=geometry,
        markers=_items(markers),
        select=_items(select),
        units=units,
        scale=scale,
        mirror=mirror,
        amplitude=amplitude,
        chord=chord,
        plugin=plugin,
    )
    result = aeroloop.spline_modes(file, surface, out, **options)
    table = {"mode": result.numbers, "Hz": result.frequencies, "mass": result.masses}
    table["peak"] = result.peaks
    for line in _side_by_side({key: v.tolist() for key, v in table.items() if v is not None}):
        typer.echo(line)
    typer.echo(f"Wrote {', '.join(map(str, result.files))}")


def _options(pairs: list[str] | None, **flags: Any) -> dict[str, Any]:
    from ..plugin.settings import merged, nested

    given = {name: value for name, value in flags.items() if value is not None}
    settings = nested(assignments(pairs))
    if taken := sorted(ARGUMENTS & settings.keys()):
        raise InputError(f"{taken[0]!r} is not a setting. Remove it from --set.")
    return merged(given, settings)


def _items(text: str | None) -> list[str] | None:
    return [item.strip() for item in text.split(",")] if text else None


def _lines(facts: Mapping[str, Any]) -> Iterator[str]:
    columns = [key for key in MODE_COLUMNS if facts.get(key) and facts["kind"] == "modes"]
    for key, value in facts.items():
        if key not in (*columns, "notes") and value not in (None, [], {}) and value is not False:
            between = " to " if key.endswith("_range") else ", "
            yield f"{key.replace('_', ' '):<15} {_shown(value, between)}"
    yield from _side_by_side({MODE_COLUMNS[key]: facts[key] for key in columns})
    yield from facts.get("notes", [])


def _side_by_side(columns: Mapping[str, list[Any]]) -> Iterator[str]:
    for row in zip(*([name, *cells] for name, cells in columns.items()), strict=True):
        yield "".join(f"{_shown(cell):<16}" for cell in row).rstrip()


def _shown(value: Any, between: str = ", ") -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key} = {_shown(item)}" for key, item in value.items())
    if isinstance(value, list):
        return between.join(map(_shown, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or value != value:
        return "-"
    return f"{value:.7g}" if isinstance(value, float) else str(value)
