"""The command that lists plugins."""

import json
import textwrap

import typer

import aeroloop

from .options import Json

commands = typer.Typer()


@commands.command()
def plugins(as_json: Json = False) -> None:
    """List plugins with their kind, package and settings."""
    listing = aeroloop.Registry.installed().describe()
    if as_json:
        typer.echo(json.dumps(listing, indent=2))
        return
    for row in listing:
        typer.echo(f"{row['kind']:<12} {row['name']:<14} {row['summary']} [{row['package']}]")
        if row["settings"]:
            names = textwrap.fill("settings: " + ", ".join(row["settings"]), width=72)
            typer.echo(textwrap.indent(names, " " * 28))
