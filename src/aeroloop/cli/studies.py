"""Commands that start and run studies."""

from pathlib import Path
from typing import Annotated

import typer

import aeroloop

from .options import Set, assignments

commands = typer.Typer()


@commands.command()
def run(
    study: Annotated[Path | None, typer.Argument(help="Default: the bundled study.")] = None,
    plugin: Annotated[
        list[str] | None, typer.Option(help="A surrogate, optimizer, solver or study, by name.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Default: a folder under results/.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="Fixes all random choices.")] = 0,
    workers: Annotated[int, typer.Option(min=1, help="Solver calls to run at once.")] = 1,
    settings: Set = None,
) -> None:
    """Run a study, or resume the one in --out."""
    try:
        outcome = aeroloop.run(
            study,
            plugins=plugin or (),
            out=out,
            seed=seed,
            workers=workers,
            overrides=assignments(settings),
        )
    except KeyboardInterrupt:
        typer.echo("Stopped. Finished work is kept: run the same command to resume.", err=True)
        raise typer.Exit(130) from None
    for line in outcome.headlines:
        typer.echo(line)
    typer.echo(f"Report: {outcome.folder / 'report.html'}")
    raise typer.Exit(0 if outcome.passed else 1)


@commands.command()
def init(
    template: Annotated[
        str,
        typer.Argument(
            help="A Nastran deck; or buffet, buffet_sizing, wing, command, calculix, su2 or plugin."
        ),
    ],
    folder: Annotated[Path | None, typer.Argument(help="Default: the template's name.")] = None,
) -> None:
    """Write a commented study, or a plugin package, to start from."""
    typer.echo(f"Wrote {aeroloop.init(template, folder)}")
