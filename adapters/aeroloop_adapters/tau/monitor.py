"""The residuals of the last time step, from TAU's convergence history."""

import re
from pathlib import Path

from aeroloop import SolveError

RESIDUALS = ("rrho", "residual")


def residuals(folder: Path) -> list[float]:
    files = sorted(folder.glob("*.monitor.*dat"), key=lambda path: path.stat().st_mtime_ns)
    text = files[-1].read_text(encoding="utf-8", errors="replace") if files else ""
    header = re.search(r"(?m)^VARIABLES\s*=(.*)", text)
    names = re.findall(r'"([^"]*)"', header[1].lower()) if header else []
    column = next((names.index(name) for name in RESIDUALS if name in names), None)
    lines = (line.split() for line in text[header.end() if header else 0 :].splitlines())
    rows = [row for row in lines if len(row) == len(names) and re.match(r"[-.\d]", "".join(row))]
    if column is None or "thistime" not in names or not rows:
        raise SolveError(
            f"{folder} has no monitor file with `thistime` and a residual, so convergence cannot "
            "be checked. Add them to `Monitoring values`, or set drop = 0."
        )
    clock = names.index("thistime")
    return [float(row[column]) for row in rows if row[clock] == rows[-1][clock]]
