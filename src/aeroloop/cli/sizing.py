"""Commands that act on the folder of a sizing study."""

from pathlib import Path
from typing import Annotated

import typer

import aeroloop

from .options import Set, assignments

commands = typer.Typer()

Folder = Annotated[Path, typer.Argument(help="The --out folder of a sizing study.")]


@commands.command()
def verify(
    folder: Folder,
    plugin: Annotated[str, typer.Option(help="The solver to verify with.")],
    settings: Set = None,
) -> None:
    """Solve a study's result with another solver, and add the comparison to its report."""
    outcome = aeroloop.verify(folder, plugin, overrides=assignments(settings))
    for line in outcome.headlines:
        typer.echo(line)
    typer.echo(f"Report: {outcome.folder / 'report.html'}")
    raise typer.Exit(0 if outcome.passed else 1)


@commands.command("import")
def import_results(
    folder: Folder,
    table: Annotated[Path, typer.Argument(help="pending.csv, with the results filled in.")],
) -> None:
    """Enter the results of cases that were solved elsewhere."""
    count = aeroloop.import_results(folder, table)
    typer.echo(f"Imported {count} new results. Run the study again to go on.")
