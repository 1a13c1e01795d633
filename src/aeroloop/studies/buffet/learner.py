"""The ROM of a study: trained once for each set of runs, and kept in the study's folder."""

import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...data.answer import Answer, Values
from ...data.run import Run
from ...io.storage import digest
from ...learning.fields.fitting import fit_rom
from ...learning.fields.rom import Rom
from ...plugin.registry import Registry
from ...plugin.settings import Choice
from .plan import after

BATCH = 32  # more motions at once would take more memory, and hardly less time
TIMED_VALUES = 4_000_000


@dataclass
class Pupil:
    """The surrogate as an oracle: it continues `start` under each question's `q`, and can learn.

    Attributes:
        lessons: The solved cases that it has been retrained on.
        training_seconds: Spent on all its fits.
    """

    choice: Choice
    runs: Sequence[Run]
    start: Run
    folder: Path
    seed: int
    registry: Registry
    lessons: list[Run] = field(default_factory=list)
    training_seconds: float = 0.0
    _rom: Rom | None = None

    @property
    def rom(self) -> Rom:
        if self._rom is None:
            self._rom = self._trained()
            self.training_seconds += self._rom.training_seconds
        return self._rom

    def learn(self, runs: Sequence[Run]) -> None:
        self.lessons += runs
        self._rom = None

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        motions = [question["q"] for question in questions]
        batches = (motions[k : k + BATCH] for k in range(0, len(motions), BATCH))
        return [a for batch in batches for a in self.rom.predict_motions(self.start, batch)]

    def seconds_per_step(self) -> float:
        """Measure what one whole field costs when several motions run together, as in a sweep."""
        steps = np.clip(TIMED_VALUES // self.start.cp.shape[1], 50, 400)
        rom, q = self.rom, after(self.start.q, self.runs[0].q[:steps])
        started = time.perf_counter()
        answers = rom.predict_motions(self.start, [q] * 8)
        for answer in filter(lambda answer: answer.ok, answers):
            answer.values["cp"][:]
        return (time.perf_counter() - started) / (len(answers) * (len(q) - len(self.start.q)))

    def _trained(self) -> Rom:
        data = [[run.contents for run in runs] for runs in (self.runs, self.lessons)]
        key = digest([self.choice.model_dump(), self.seed, data])[:12]
        checkpoints, path = self.folder / key, self.folder / f"{key}.h5"
        if not path.exists():
            fit_rom(
                self.runs,
                self.choice.plugin,
                self.choice.settings,
                seed=self.seed,
                also=self.lessons,
                checkpoints=checkpoints,
                registry=self.registry,
            ).save(path)
            shutil.rmtree(checkpoints, ignore_errors=True)
        return Rom.load(path, self.registry)
