"""What a finished study keeps, so that `verify` can solve it again and extend its report."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...base.errors import InputError
from ...io.storage import read_tree, write_json, write_tree
from ...io.writing import RESULT
from ...report.blocks import Block, Grid, Picture, Section, Text
from ...report.page import write_page
from ..study_file import StudyFile

FILE = "study.h5"


@dataclass(frozen=True)
class Record:
    """The study's tables as they were run, and its report but for the verifications."""

    name: str
    base: Path
    tables: dict[str, Any]
    sections: list[Section]

    @classmethod
    def of(cls, study: StudyFile, sections: list[Section]) -> Self:
        tables = json.loads(json.dumps(study.tables, default=_plain))
        return cls(study.name, study.folder.absolute(), tables, sections)

    @classmethod
    def read(cls, folder: Path) -> tuple[Self, dict[str, Any]]:
        """Return the record and the summary of the study in `folder`."""
        if not (folder / FILE).is_file():
            raise InputError(
                f"{folder} holds no sizing study. Give the --out folder of `aeroloop run`."
            )
        tree = read_tree(folder / FILE, "sizing study")
        sections = [Section(title, list(map(_block, blocks))) for title, blocks in tree["sections"]]
        return cls(tree["name"], Path(tree["base"]), tree["tables"], sections), tree["summary"]

    def publish(self, folder: Path, summary: dict[str, Any]) -> None:
        """Write the record, the report and the summary."""
        if "verifications" not in summary:
            summary["verifications"] = _still_valid(folder, summary)
        best, failed = summary["best"], failed_checks(summary)
        # What the study itself found is kept apart, since a later verification may pass.
        own = {**summary, "best": dict(best)}
        if failed:
            summary["status"], best["feasible"] = "failed_verification", False
        sections = [[s.title, list(map(_stored, s.blocks))] for s in self.sections]
        tree = {"name": self.name, "base": str(self.base), "tables": self.tables}
        write_tree(
            folder / FILE, "sizing study", {**tree, "sections": sections, "summary": own}, RESULT
        )
        checks = [_verification(summary["best"], check) for check in summary["verifications"]]
        shown = [*self.sections[:1], *checks, *self.sections[1:]]
        if failed and self.sections:
            warning = Text(f"The best design failed its verification. {failed[0]}", "warning")
            shown[0] = Section(shown[0].title, [warning, *shown[0].blocks[1:]])
        write_page(folder / "report.html", f"Sizing study: {self.name}", shown)
        write_json(folder / "summary.json", RESULT, summary)


def failed_checks(summary: dict[str, Any]) -> list[str]:
    return [check["verdict"] for check in summary["verifications"] if not check["feasible"]]


def _still_valid(folder: Path, summary: dict[str, Any]) -> list[Any]:
    """Verifications outlive a rerun that ends with the same result."""
    try:
        earlier = Record.read(folder)[1]
    except InputError:
        return []
    same = earlier["best"]["inputs"] == summary["best"]["inputs"] and all(
        np.isclose(value, summary["best"]["outputs"].get(name, np.nan))
        for name, value in earlier["best"]["outputs"].items()
        if name in earlier["best"]["margins"]
    )
    return list(earlier["verifications"]) if same else []


def _verification(best: dict[str, Any], check: dict[str, Any]) -> Section:
    rows: list[list[Any]] = []
    for name, value in check["outputs"].items():
        first, margin = best["outputs"].get(name), check["margins"].get(name)
        change = 100 * (value / first - 1) if first else None
        rows.append([name, first, value, change, None if margin is None else 100 * margin])
    header = ["Output", "Study's solver", check["solver"], "Difference, %", "Margin, %"]
    blocks: list[Block] = [Text(check["verdict"], "good" if check["feasible"] else "warning")]
    if rows:
        blocks.append(Grid(header, rows, "Both columns are solved, for the same design."))
    return Section(f"Verified with {check['solver']}", blocks)


def _plain(value: Any) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return {"plugin": "function"} if callable(value) else str(value)


def _stored(block: Block) -> dict[str, Any]:
    fields = asdict(block)
    if isinstance(block, Picture):
        fields["image"] = np.frombuffer(block.image, dtype=np.uint8)
    return fields


def _block(fields: Mapping[str, Any]) -> Block:
    if "image" in fields:
        return Picture(fields["image"].tobytes(), fields["caption"], fields["format"])
    return Grid(**fields) if "rows" in fields else Text(**fields)
