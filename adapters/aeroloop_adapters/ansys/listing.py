"""Reads MAPDL's printed output. PyMAPDL returns it without raising for the errors in it."""

import re

from aeroloop.base.errors import SolveError, SolverUnavailableError

LICENCE = re.compile(r"LICENSE MANAGER ERROR:?\s+.*|FlexNet Licensing error.*")
# What MAPDL prints only once it has a licence.
AT_WORK = re.compile(r"Server listening on|SOLVE +COMMAND|\*\*\* NOTE \*\*\*")
MESSAGE = re.compile(
    r"\*\*\* (ERROR|FATAL|WARNING) \*\*\*(?:.*CP =.*)?(.*\n?(?:(?! *\*\*\*).*\S.*\n?)*)"
)
TABLE = re.compile(r"MODE +FREQUENCY \(HERTZ\)|SHAPE NUMBER +LOAD MULTIPLIER")
ROWS = re.compile(r"\s*(?: +[0-9]+ +[-+.0-9E]+ *(?:\n|$))+")


def check_licence(listing: str) -> None:
    """Raise for a refusal, unless MAPDL went on to work under another licence."""
    if lines := LICENCE.findall(AT_WORK.split(listing)[-1]):
        raise SolverUnavailableError(
            f"MAPDL has no licence: {_one_line(' '.join(lines))}. Check the licence server."
        )


def check_messages(listing: str) -> None:
    """Raise for the first error, and for the warnings that mean that the numbers are wrong."""
    for severity, message in MESSAGE.findall(listing):
        text = _one_line(message)
        if severity != "WARNING" and re.search(r"job name.*\.lock|\b[Ll]icense\b", text):
            raise SolverUnavailableError(f"MAPDL: {text}.")
        if severity != "WARNING" or re.search("pivot term|not a recognized", text):
            raise SolveError(f"MAPDL: {text}.")


def eigenvalues(listing: str) -> list[list[float]]:
    """Each table of frequencies or of load multipliers, in the order printed."""
    tables = (ROWS.match(listing, heading.end()) for heading in TABLE.finditer(listing))
    return [[float(value) for value in rows[0].split()[1::2]] for rows in tables if rows]


def _one_line(text: str) -> str:
    return " ".join(text.split()).rstrip(".").removeprefix("- ")
