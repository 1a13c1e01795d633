"""Commands that train a model and apply it."""

import csv
from pathlib import Path
from typing import Annotated, Any

import typer

import aeroloop

from .options import Set, assignments

commands = typer.Typer()

Names = Annotated[
    str | None, typer.Option(metavar="A,B", help="Columns. Default: the other numeric ones.")
]
Geometry = Annotated[Path | None, typer.Option(help="The grid, if solver output lacks it.")]
Motion = Annotated[Path | None, typer.Option(help="Modal amplitudes that go with solver output.")]
Read = Annotated[
    list[str] | None, typer.Option(metavar="KEY=VALUE", help="An option of the file's reader.")
]


@commands.command()
def fit(
    data: Annotated[list[Path], typer.Argument(help="Run files, case folders or tables.")],
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    plugin: Annotated[
        str | None, typer.Option(help="Default: auto, or hybrid_rom for runs.")
    ] = None,
    inputs: Names = None,
    outputs: Names = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="Fixes all random choices.")] = 0,
    settings: Set = None,
    geometry: Geometry = None,
    motion: Motion = None,
    read: Read = None,
) -> None:
    """Train on runs or on a table, and print the held-out error."""
    model = aeroloop.fit(
        data,
        plugin=plugin,
        inputs=_names(inputs),
        outputs=_names(outputs),
        settings=_nested(settings),
        seed=seed,
        out=out,
        reading=_nested(read, geometry=geometry, motion=motion),
    )
    for line in model.headlines:
        typer.echo(line)
    typer.echo(f"Wrote {out}")
    _fail(getattr(model, "faults", []))


@commands.command()
def predict(
    model: Annotated[Path, typer.Argument(help="What `aeroloop fit` wrote.")],
    data: Annotated[Path, typer.Argument(metavar="INPUT", help="A table of designs, or a run.")],
    out: Annotated[Path, typer.Option(help="The CSV or run file to write.")],
    geometry: Geometry = None,
    motion: Motion = None,
    read: Read = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="Of a flow's random part.")] = 0,
    random: Annotated[bool, typer.Option(help="Add a flow's random part, if it has one.")] = True,
) -> None:
    """Predict a table's outputs with error bars, or the rest of a run's pressure."""
    reading = _nested(read, geometry=geometry, motion=motion)
    predicted = aeroloop.predict(
        model, data, out=out, reading=reading, seed=seed if random else None
    )
    typer.echo(f"Wrote {out}: predicted by a surrogate, not solved.")
    if isinstance(predicted, aeroloop.Run):
        from ..learning.fields.trust import UNSOUND

        _fail([doubt for doubt in predicted.doubts if doubt.startswith(UNSOUND)])


def _fail(faults: list[str]) -> None:
    for fault in faults:
        typer.echo(f"FAILED {fault}.")
    if faults:
        raise typer.Exit(1)


def _names(text: str | None) -> list[str] | None:
    """Split at commas. A name that holds one goes in double quotes."""
    cells = next(csv.reader([text or ""], skipinitialspace=True))
    return [name for cell in cells if (name := cell.strip())] or None


def _nested(pairs: list[str] | None, **flags: Any) -> dict[str, Any]:
    from ..plugin.settings import nested

    return nested({key: value for key, value in flags.items() if value} | assignments(pairs))
