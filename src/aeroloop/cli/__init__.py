"""The command line. Each command is a thin call into a function of the Python API.

Commands import the API inside their bodies, so that ``--help`` loads nothing heavy.
"""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import typer
from rich.console import Console

from ..base.errors import InputError
from ..base.progress import show_bars
from . import files, models, plugins, sizing, solve, studies

app = typer.Typer(
    help="Let a learned model replace or verify an expensive solver inside a loop.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (studies, models, solve, sizing, files, plugins):
    app.add_typer(module.commands)


class _ConsoleHandler(logging.Handler):
    """Prints log lines above the progress bars."""

    def __init__(self, console: Console) -> None:
        super().__init__()
        self.console = console

    def emit(self, record: logging.LogRecord) -> None:
        warning = "warning: " if record.levelno >= logging.WARNING else ""
        self.console.out(warning + record.getMessage(), highlight=False)


@contextmanager
def _logging_to(console: Console, logger: logging.Logger) -> Iterator[None]:
    before = logger.handlers, logger.propagate, logger.level
    logger.handlers, logger.propagate = [_ConsoleHandler(console)], False
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.handlers, logger.propagate, level = before
        logger.setLevel(level)


@app.callback()
def _show_progress(context: typer.Context) -> None:
    console = Console(stderr=True)
    for package in ("aeroloop", "aeroloop_adapters", "aeroloop_plugins"):
        context.with_resource(_logging_to(console, logging.getLogger(package)))
    context.with_resource(show_bars(console) if console.is_terminal else nullcontext())


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input, a full disk included, ends with one message and status 2."""
    try:
        app(arguments, prog_name="aeroloop")
    except InputError as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(2)
    except MemoryError:
        typer.echo("error: out of memory. Use a smaller model, or a larger machine.", err=True)
        sys.exit(2)
    except OSError as error:
        typer.echo(f"error: {error}. Check the path, its permissions and the free space.", err=True)
        sys.exit(2)
