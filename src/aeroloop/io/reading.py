"""What every reader does: it looks at the start of a file, and names the file in its errors."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..base.errors import InputError
from .text import decode


def opening(path: Path, count: int = 8192) -> bytes:
    """The first bytes of a file, by which its format is known. A folder has none."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(count)


def opening_text(path: Path, count: int = 65536) -> str:
    """The first lines of a text file, and nothing for any other."""
    with suppress(InputError):
        if "\0" not in (text := decode(opening(path, count)).text):
            return "\n".join(text.splitlines())
    return ""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in whatever goes wrong while it is read."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error) if str(path) in str(error) else f"{path}: {error}") from None
    except (ValueError, LookupError, OverflowError, RuntimeError, SyntaxError) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Write it again.") from None
