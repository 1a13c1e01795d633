"""What a finished study keeps, so that `verify` can solve it again and extend its report."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...base.errors import InputError
from ...execution.context import Context
from ...io.storage import read_tree, write_tree
from ...io.writing import RESULT
from ...plugin.study import Outcome
from ...report.blocks import Block, Grid, Picture, Section, Text

FILE = "study.h5"


@dataclass(frozen=True)
class StudyRecord:
    """The study's tables as they were run, and what it found. The summary has the verifications."""

    name: str
    base: Path
    tables: dict[str, Any]
    outcome: Outcome

    @classmethod
    def of(
        cls, context: Context, outcome: Outcome, tables: Mapping[str, Any] | None = None
    ) -> Self:
        study, best = context.study, outcome.summary["best"]
        outcome.summary["verifications"] = []
        with suppress(InputError):  # verifications outlive a rerun that ends with the same result
            earlier = cls.read(context.folder).outcome.summary
            if _same(earlier["best"], best):
                outcome.summary["verifications"] = earlier["verifications"]
        kept = json.loads(json.dumps(study.tables if tables is None else tables, default=_plain))
        return cls(study.name, study.folder.absolute(), kept, outcome)

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / FILE).is_file():
            raise InputError(
                f"{folder} holds no sizing study. Give the --out folder of `aeroloop run`."
            )
        tree = read_tree(folder / FILE, "sizing study")
        sections = [Section(title, list(map(_block, blocks))) for title, blocks in tree["sections"]]
        outcome = Outcome(tree["summary"], (), sections)
        return cls(tree["name"], Path(tree["base"]), tree["tables"], outcome)

    def save(self, context: Context) -> Outcome:
        """Write the record, and return the outcome as its verifications leave it."""
        summary, first, rest = (
            self.outcome.summary,
            self.outcome.sections[:1],
            self.outcome.sections[1:],
        )
        sections = [[s.title, list(map(_stored, s.blocks))] for s in self.outcome.sections]
        tree = {"name": self.name, "base": str(self.base), "tables": self.tables}
        write_tree(
            context.folder / FILE,
            "sizing study",
            {**tree, "sections": sections, "summary": summary},
            RESULT,
        )
        lines, checks = list(self.outcome.headlines), summary["verifications"]
        if failed := [check["verdict"] for check in checks if not check["feasible"]]:
            lines[:1] = [f"The best design failed its verification. {failed[0]}"]
            first = [Section(s.title, [Text(lines[0], "warning"), *s.blocks[1:]]) for s in first]
            best = {**summary["best"], "feasible": False}
            summary = {**summary, "status": "failed_verification", "best": best}
        shown = [*first, *(_verification(summary["best"], check) for check in checks), *rest]
        return Outcome(summary, lines, shown, summary["best"]["feasible"])


def _same(first: dict[str, Any], second: dict[str, Any]) -> bool:
    margins = [
        [best["margins"].get(name, np.nan) for name in first["margins"] | second["margins"]]
        for best in (first, second)
    ]
    return first["inputs"] == second["inputs"] and np.allclose(margins[0], margins[1], atol=1e-4)


def _verification(best: dict[str, Any], check: dict[str, Any]) -> Section:
    rows: list[list[Any]] = []
    for name, value in check["outputs"].items():
        first, margin = best["outputs"].get(name), check["margins"].get(name)
        change = 100 * (value / first - 1) if first and isinstance(first, float) else None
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
