"""Rows that sum up the others, as a spreadsheet's totals and averages do."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np

from aeroloop import Floats

TOTAL = r"(grand |sub ?|zwischen)?(totals?|totale|summe?|somme|suma|gesamt|\u03a3|∑)"
STATISTIC = (
    r"mean|average|avg|median|count|rms|var(iance)?|st(d|andard)?[ ._]?(dev(iation)?(\.[sp])?)?"
    r"|sd|sigma|mittel(wert)?|durchschnitt|stabw|standardabweichung|anzahl|moyenne|media|ø"
)
EXTREME = r"m(in|ax)(imum)?"
LABEL = re.compile(
    rf"((?P<total>{TOTAL})|(?P<statistic>{STATISTIC})|{EXTREME})( values?)?\.? ?:?", re.IGNORECASE
)
MOST_SUMMARIES = 10
JUDGED_ROWS, JUDGED_COLUMNS = 20_000, 12
LEAST_SUMMED = 5  # rows, below which a design may equal a statistic by chance
ROUNDING = 0.01  # of a column's standard deviation: the most that a summary's last digit may hide


def named_summaries(labels: Mapping[int, str], count: int) -> set[int]:
    """Which of `count` rows their first cells mark as summaries.

    A load case may well be called ``mean`` or ``max``. So only a total is one wherever it stands.
    The others must close or open the table, and least and greatest values alone are not enough.
    """
    kinds = {at: found for at, label in labels.items() if (found := LABEL.fullmatch(label))}
    summaries = {at for at, found in kinds.items() if found["total"]}
    uses = Counter(found[0] for found in kinds.values())
    for at, step in ((count - 1, -1), (0, 1)):
        run = []
        while at in kinds and (at in summaries or uses[kinds[at][0]] == 1):
            run.append(at)
            at += step
        if len(run) < count and any(kinds[at]["total"] or kinds[at]["statistic"] for at in run):
            summaries.update(run)
    return summaries if len(summaries) < count else set()


@np.errstate(all="ignore")
def computed_summaries(numbers: Floats, labels: list[str]) -> int:
    """How many of the last rows hold statistics of those above, whatever their `labels` say."""
    if len(numbers) > JUDGED_ROWS:
        return 0
    numbers = numbers[:, :JUDGED_COLUMNS]
    for count in range(min(MOST_SUMMARIES, len(numbers) - LEAST_SUMMED), 0, -1):
        body = np.ma.masked_invalid(numbers[:-count])
        telling, extremes = _statistics(body)
        spread = body.std(axis=0).filled(0)
        closing = numbers[-count:]
        told = [any(_equal(row, known, spread) for known in telling) for row in closing]
        extreme = [any(_equal(row, known, spread) for known in extremes) for row in closing]
        # A sweep often ends on its least or greatest design.
        marked = any(told) or all(map(LABEL.fullmatch, labels[-count:]))
        if marked and all(np.logical_or(told, extreme)):
            return count
    return 0


def _statistics(body: "np.ma.MaskedArray") -> tuple[list[Floats], list[Floats]]:
    """Those that no design would equal, and those that one may."""
    least, greatest, mean = body.min(axis=0), body.max(axis=0), body.mean(axis=0)
    telling = [body.std(axis=0), body.std(axis=0, ddof=1)]
    if (abs(body.sum(axis=0)) > 2.5 * abs(body).max(axis=0)).any():
        telling.append(body.sum(axis=0))
    # The mean of a symmetric plan is its centre point.
    central = (abs(mean - (least + greatest) / 2) < ROUNDING * body.std(axis=0)).all()
    others = [least, greatest]
    (others if central else telling).append(mean)
    return [each.filled(np.nan) for each in telling], [each.filled(np.nan) for each in others]


def _equal(row: Floats, statistic: Floats, spread: Floats) -> bool:
    judged = np.isfinite(row) & (spread > 0)
    row, errors = row[judged], np.abs(row - statistic)[judged]
    decimals = [len(np.format_float_positional(value).partition(".")[2]) for value in row]
    # The rows above may have been rounded too, after they were summed.
    last_digit = np.maximum(5 * 10.0 ** -np.array(decimals), 1e-12 * np.abs(row))
    return len(row) > 1 and bool(
        (errors <= np.minimum(last_digit, ROUNDING * spread[judged])).all()
    )
