"""Progress of long work: a bar where one is being shown, and otherwise lines in the log."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 15

_bars: ContextVar[Progress | None] = ContextVar("bars", default=None)


@contextmanager
def show_bars(console: Console) -> Iterator[None]:
    """Draw all tracked work inside this block as progress bars."""
    with Progress(console=console, transient=True, redirect_stdout=False) as bars:
        token = _bars.set(bars)
        try:
            yield
        finally:
            _bars.reset(token)


@contextmanager
def track(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the number of steps that have just been finished."""
    bars = _bars.get()
    if bars is None:
        yield _Lines(label, total).advance
        return
    task = bars.add_task(escape(label), total=total)
    try:
        yield lambda steps: bars.advance(task, steps)
    finally:
        bars.remove_task(task)


class _Lines:
    def __init__(self, label: str, total: int) -> None:
        self.label, self.total, self.done = label, total, 0
        self.started = self.logged = time.monotonic()

    def advance(self, steps: int) -> None:
        self.done += steps
        now = time.monotonic()
        if self.done and now - self.logged >= SECONDS_BETWEEN_LINES:
            self.logged = now
            left = (now - self.started) * max(self.total - self.done, 0) / self.done
            log.info("%s: %d of %d, up to %.0f s left", self.label, self.done, self.total, left)
