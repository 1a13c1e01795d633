"""Brings the folder of a study from format version 1 to the present one."""

import json
from pathlib import Path

from ..io.writing import RESULT, give_receipt
from .ledger import VERSION_1, Ledger

# Version 1 knew these two by digests that are no longer taken, such as that of a function's code.
RENAMED = ("function", "command")


def adopt_outputs(folder: Path) -> None:
    """Give receipts to the files that version 1 wrote, so that the study may write them again."""
    for pattern in ("summary.json", "report.html", "calls.csv", "pending/*.csv"):
        for path in folder.glob(pattern):
            give_receipt(path, RESULT)
    for path in folder.glob("paraview/*.pvd"):
        give_receipt(path, "ParaView series")
    summary = folder / "summary.json"
    if summary.is_file() and json.loads(summary.read_bytes()).get("policy") in (None, "replace"):
        give_receipt(folder / "model.h5", RESULT)


def former_names(
    ledger: Ledger, plugin: str, conditions: str, identity: str, purpose: str
) -> tuple[str, str]:
    """Return the names under which version 1 kept this solver's calls and this search.

    The first search to resume such a ledger is taken to be the last one that wrote to it.
    """
    if purpose == "verify" or not (last := ledger.decisions(VERSION_1).get(conditions)):
        return identity, purpose
    heir = ledger.recall(VERSION_1, f"heir to {conditions}", lambda: [identity, purpose])
    return (
        last[0] if identity == heir[0] and plugin in RENAMED else identity,
        last[1] if purpose == heir[1] else purpose,
    )
