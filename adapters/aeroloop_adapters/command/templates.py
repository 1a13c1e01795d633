"""Fills a design into the user's own input files."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from aeroloop import InputError
from aeroloop.design.formulas import evaluate

# Braces around one line's text. Doubled, they stand for themselves.
PLACEHOLDER = re.compile(rb"\{(\{[^{}\n]*\})\}|\{([^{}:\n]+)(?::([^{}\n]*))?\}")
# CalculiX reads 20 characters of a number, and Nastran's large field holds 16.
WIDEST = 16
IN_COLUMNS = {".bdf", ".nas", ".blk"}
MOST_BYTES = 2_000_000_000


def filled(template: Path, design: Mapping[str, float]) -> bytes:
    """Return the file with each ``{formula}`` worked out, and every other byte as it was."""

    def replacement(match: re.Match[bytes]) -> bytes:
        if match[1]:
            return match[1]
        formula, layout = (part.decode(errors="replace") for part in (match[2], match[3] or b""))
        try:
            if not layout and template.suffix.lower() in IN_COLUMNS and b"," not in _line(match):
                raise ValueError(f"it would shift the columns. Give its width: {{{formula}:8}}.")
            value = design[formula] if formula in design else evaluate(formula, design)[0]
            return _written(float(value), layout).encode()
        except ValueError as error:
            line = match.string.count(b"\n", 0, match.start()) + 1
            raise InputError(
                f"{template}, line {line}, {{{formula}}}: {error} Double any braces that are to "
                "stay as they are."
            ) from None

    if template.stat().st_size > MOST_BYTES:
        raise InputError(f"{template} is over {MOST_BYTES:,} bytes. Include the mesh from a file.")
    return PLACEHOLDER.sub(replacement, template.read_bytes())


def formulas_in(template: Path) -> set[str]:
    found = PLACEHOLDER.findall(template.read_bytes())
    return {formula.decode(errors="replace") for _, formula, _ in found}


def _written(value: float, layout: str) -> str:
    """`layout` is a width to fill exactly, or one of Python's formats, such as ``.3f`` or ``d``."""
    if not layout or layout.isdigit():
        return _real(value, int(layout or WIDEST)).rjust(min(int(layout or 0), 80))
    return format(round(value) if layout.endswith("d") else value, layout)


def _real(value: float, width: int) -> str:
    """The closest that fits, always with a point, without which Nastran reads an integer."""
    forms = [
        form
        for digits in range(1, 13)
        for form in (
            np.format_float_positional(value, digits, fractional=False),
            np.format_float_scientific(value, digits - 1, exp_digits=1).upper(),
        )
        if len(form) <= width
    ]
    if not forms:
        raise ValueError(f"{value:g} does not fit in {width} characters. Give it more.")
    return min(forms, key=lambda form: (abs(float(form) - value), len(form)))


def _line(match: re.Match[bytes]) -> bytes:
    text, end = match.string, match.string.find(b"\n", match.end())
    return text[text.rfind(b"\n", 0, match.start()) + 1 : end if end > 0 else None]
