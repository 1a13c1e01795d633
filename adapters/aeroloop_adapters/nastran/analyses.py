"""How Nastran says which analysis a result comes from."""

import re

from aeroloop.data.nodal_results import Analysis

# The analysis codes of OP2 and HDF5 files. The others are responses.
STATIC_CODES, REAL_MODES, BUCKLING_CODES, COMPLEX_MODES = (1, 7, 10), 2, (7, 8), 9

STATEMENT = re.compile(r"^[ \t]*(?:SOL[ \t]+|ANAL\w*[ \t]*=[ \t]*)(\w+)", re.I | re.MULTILINE)
BUCKLING = re.compile(r"5|105|SEBUCKL|BUCK\w*", re.IGNORECASE)
VIBRATION = re.compile(r"3|103|11[012]|14[56]|SEMODES|SEFLUTTR|SEAERO|MOD\w+", re.IGNORECASE)
TRANSIENT = re.compile(r"\b(109|112|129|146|159|SE[DM]TRAN|NLTRAN)\b", re.IGNORECASE)


def analysis_of(code: int, eigenvector: bool) -> Analysis:
    if code == REAL_MODES:
        return "vibration"
    if code == COMPLEX_MODES:
        return "complex"
    if code in STATIC_CODES and not eigenvector:
        return "static"
    return "buckling" if code in BUCKLING_CODES else "response"


def eigenproblem(control: str) -> Analysis | None:
    """What the real eigenvectors of a run are, if its executive or case control shows it."""
    solutions = STATEMENT.findall(control)
    if any(map(BUCKLING.fullmatch, solutions)):
        return "buckling"
    return "vibration" if any(map(VIBRATION.fullmatch, solutions)) else None
