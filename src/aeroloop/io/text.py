"""Turns the bytes of a file that people type or save into text."""

from pathlib import Path
from typing import NamedTuple

from ..base.errors import InputError


class Decoded(NamedTuple):
    text: str
    encoding: str


def decode(data: bytes) -> Decoded:
    """Read Unicode, or what Western editions of Windows and Excel save."""
    from ftfy import guess_bytes

    try:
        text, encoding = guess_bytes(data)
    except UnicodeDecodeError:
        raise InputError("its text is cut short or damaged. Save it again as UTF-8.") from None
    return Decoded(text.removeprefix("\ufeff"), encoding)


def read_text(path: Path) -> str:
    """The text of a file, with every line ending in a line feed alone."""
    return decode(path.read_bytes()).text.replace("\r\n", "\n").replace("\r", "\n")
