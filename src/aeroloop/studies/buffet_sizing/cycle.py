"""One cycle: a sized wing, and the buffet loads that it then meets."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ...aeroelastic.stations import KINDS
from ...base.arrays import Floats
from ...plugin.study import Outcome


@dataclass(frozen=True)
class Cycle:
    """The first has no `earlier` one, and is sized for the manoeuvres alone.

    Attributes:
        earlier: The cycle for whose buffet loads this wing was sized.
        tables: Those of its sizing study.
        buffet: Missing if the sizing failed.
    """

    earlier: "Cycle | None"
    objective_name: str
    tables: dict[str, Any]
    sizing: Outcome
    buffet: Outcome | None = None

    @property
    def best(self) -> dict[str, Any]:
        return dict(self.sizing.summary["best"])

    @property
    def objective(self) -> float:
        values = self.best["inputs"] | self.best["outputs"]
        return float(values[self.objective_name])

    @property
    def responses(self) -> list[dict[str, Any]]:
        """One for each case. A solved response takes the place of the predicted one."""
        found = self.buffet.summary["responses"] if self.buffet else []
        return list({(r["dynamic_pressure"], r["frequency_factor"]): r for r in found}.values())

    @property
    def source(self) -> str:
        """Who gave the buffet loads."""
        solved = {response["source"] for response in self.responses} == {"solver"}
        return "solver" if solved else "surrogate"

    @property
    def loads_file(self) -> Path | None:
        if not self.buffet or not (cases := self.buffet.summary["load_cases"]):
            return None
        return self.buffet.folder.absolute() / str(cases["files"]["fluctuating"]["table"])

    @cached_property
    def peaks(self) -> Floats:
        """(2, stations, 3) how far each load rises above its mean, and falls below it."""
        found = [
            [
                [[abs(at[kind][side] - at[kind]["mean"]) for kind in KINDS] for at in stations]
                for side in ("design_max", "design_min")
            ]
            for response in self.responses
            if (stations := (response.get("loads") or {}).get("stations"))
        ]
        return np.max(found, axis=0) if found else np.zeros((2, 1, len(KINDS)))

    @property
    def load_changes(self) -> Floats:
        """From the loads that the wing was sized for to its own, as shares of the largest."""
        before = self.earlier.peaks if self.earlier else 0 * self.peaks
        largest = np.maximum(self.peaks, before).max(axis=(0, 1))
        return np.asarray((self.peaks - before) / np.where(largest > 0, largest, 1))

    @property
    def objective_change(self) -> float:
        return self.objective / self.earlier.objective - 1 if self.earlier else 0

    @property
    def scatter(self) -> float:
        """Twice the standard error of its loads: so much two runs of a random flow may differ."""
        return 2 * max((r.get("sampling_error") or 0.0 for r in self.responses), default=0)

    def summary(self, root: Path) -> dict[str, Any]:
        steps = {"sizing": self.sizing, "buffet": self.buffet}
        facts = {
            "objective": self.objective,
            "objective_change": self.objective_change if self.earlier else None,
            "inputs": self.best["inputs"],
            "feasible": self.best["feasible"],
            "solver_calls": self.sizing.summary["solver_calls"],
            "mesh_refinement": (self.sizing.summary["mesh"] or {}).get("refinement", 1.0),
            "folders": {k: s.folder.relative_to(root).as_posix() for k, s in steps.items() if s},
        }
        if not self.buffet:
            return facts
        return facts | {
            "frequencies": [mode["frequency"] for mode in self.buffet.summary["modes"]],
            "root_loads": dict(zip(KINDS, self.peaks[:, 0].max(axis=0).tolist(), strict=True)),
            "load_change": float(abs(self.load_changes).max()) if self.earlier else None,
            "loads_source": self.source,
        }
