"""The ROM of a study: trained once for each set of runs, and kept in the study's folder."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...data.answer import Answer, Values
from ...data.run import Run
from ...learning.cache import fitted_once
from ...learning.fields.conditions import ConditionRange
from ...learning.fields.fitting import fit_rom
from ...learning.fields.rom import Rom
from ...plugin.registry import Registry
from ...plugin.settings import Choice
from .plan import after

BATCH = 32  # more motions at once would take more memory, and hardly less time
TIMED_VALUES = 4_000_000


@dataclass
class RomTrainer:
    """The ROM as a model: it continues `start` under each question's `q`.

    Attributes:
        added_runs: The solved cases that it has been retrained on.
        training_seconds: Spent on all its fits.
    """

    choice: Choice
    runs: Sequence[Run]
    start: Run
    folder: Path
    seed: int
    registry: Registry
    added_runs: list[Run] = field(default_factory=list)
    training_seconds: float = 0.0
    _rom: Rom | None = None

    @classmethod
    def saved(cls, rom: Rom, start: Run, registry: Registry) -> Self:
        """A model from a file. Without its training runs it cannot learn any more."""
        choice = Choice(plugin=rom.plugin, **rom.settings)
        return cls(choice, [], start, Path(), 0, registry, _rom=rom)

    @property
    def rom(self) -> Rom:
        if self._rom is None:
            self._rom = self._trained()
            self.training_seconds += self._rom.training_seconds
        return self._rom

    def add(self, runs: Sequence[Run]) -> None:
        if self.runs:
            self.added_runs += runs
            self._rom = None

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        motions = [question["q"] for question in questions]
        batches = (motions[k : k + BATCH] for k in range(0, len(motions), BATCH))
        return [
            a for batch in batches for a in self.rom.predict_motions(self.start, batch, self.seed)
        ]

    def seconds_per_step(self) -> float:
        """Measure what one whole field costs when several motions run together, as in a sweep."""
        steps = np.clip(TIMED_VALUES // self.start.cp.shape[1], 50, 400)
        rom, q = self.rom, after(self.start.q, np.zeros((steps, self.start.q.shape[1])))
        started = time.perf_counter()
        answers = rom.predict_motions(self.start, [q] * 8)
        for answer in filter(lambda answer: answer.ok, answers):
            answer.values["cp"][:]
        return (time.perf_counter() - started) / (len(answers) * (len(q) - len(self.start.q)))

    def _trained(self) -> Rom:
        def fit(path: Path, checkpoints: Path) -> None:
            plugin, settings = self.choice.plugin, self.choice.settings
            options: dict[str, Any] = {"checkpoints": checkpoints, "registry": self.registry}
            fit_rom(
                self.runs, plugin, settings, seed=self.seed, also=self.added_runs, **options
            ).save(path)

        data = [[run.contents for run in runs] for runs in (self.runs, self.added_runs)]
        key = [self.choice.model_dump(), self.seed, data]
        if ConditionRange.of(every := [*self.runs, *self.added_runs]):
            key.append([run.condition.stated for run in every])
        return fitted_once(self.folder, key, fit, lambda path: Rom.load(path, self.registry))
