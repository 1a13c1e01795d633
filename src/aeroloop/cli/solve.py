"""The command that makes one solver call."""

import json
from pathlib import Path
from typing import Annotated

import typer

import aeroloop

from ..base.errors import InputError
from .options import Json, Set, assignments

commands = typer.Typer()


@commands.command()
def solve(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[STUDY.toml | DECK.bdf] [NAME=VALUE]...",
            help="Default: the wing. Variables left out take their initial value.",
        ),
    ] = None,
    plugin: Annotated[str | None, typer.Option(help="A solver, by name.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="A new folder for pictures, VTK and the solver's files.")
    ] = None,
    settings: Set = None,
    as_json: Json = False,
) -> None:
    """Make one solver call; by default the wing at its baseline."""
    from ..studies.solving import summary

    pairs = list(arguments or [])
    named = pairs and ("=" not in pairs[0] or pairs[0].endswith((".toml", ".bdf")))
    study = pairs.pop(0) if named else None
    inputs = assignments(pairs)
    if len(inputs) < len(pairs):
        raise InputError(f"{' '.join(pairs)} sets a variable twice. Give each one value.")
    answer = aeroloop.solve(study, inputs, plugin=plugin, out=out, overrides=assignments(settings))
    if as_json:
        typer.echo(json.dumps(summary(answer), indent=2))
    if not answer.ok:
        typer.echo(f"{answer.status}: {answer.reason}", err=True)
        raise typer.Exit(1)
    if not as_json:
        values = answer.flattened()
        width = max(map(len, [*values, *answer.notes]), default=0)
        for name in {**values, **answer.notes}:
            value = f"{values[name]:.6g}" if name in values else ""
            typer.echo(f"{name:{width}}  {value:10} {answer.notes.get(name, '')}".rstrip())
        if out:
            typer.echo(f"Files: {out}")
