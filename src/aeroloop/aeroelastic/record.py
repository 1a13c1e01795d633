"""The history of a coupled run, kept small however long the run and however fine the surface."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from ..base.arrays import Floats
from ..data.answer import Values
from ..data.run import VALUES_PER_BLOCK, Excerpt, Snapshots, blocks
from .coupling import Instant

MOST_KEPT_VALUES = 50_000_000
FEWEST_KEPT_STEPS = 200


@dataclass(frozen=True)
class Record:
    """T steps of a response.

    Attributes:
        sums: (T, L) weighted sums of cp.
        cp: The last rows of the pressure, or all of them.
    """

    q: Floats
    acceleration: Floats
    sums: Floats
    cp: Snapshots

    @classmethod
    def of(cls, values: Values, weights: Floats) -> Self:
        sums = np.vstack([block @ weights for _, block in blocks(values["cp"])])
        return cls(values["q"], values["acceleration"], sums.astype(float), values["cp"])

    def part(self, start: int, stop: int | None = None) -> Self:
        rows, missing = range(len(self.q))[start:stop], len(self.q) - self.cp.shape[0]
        cp = Excerpt(self.cp, range(max(rows.start - missing, 0), max(rows.stop - missing, 0)))
        return type(self)(
            self.q[start:stop], self.acceleration[start:stop], self.sums[start:stop], cp
        )


class Recorder:
    """Takes steps from a run as long as it is asked to. `weights` (N, L) give the sums to keep."""

    def __init__(self, instants: Iterator[Instant], weights: Floats) -> None:
        self._instants, self._weights = instants, weights
        self._rows: list[tuple[Floats, Floats, Floats]] = []
        self._cp = deque[Floats](maxlen=max(MOST_KEPT_VALUES // len(weights), FEWEST_KEPT_STEPS))
        self.steps = 0

    def extend(self, steps: int) -> bool:
        """Go on until there are this many steps. Return False if the run ends before."""
        most = int(np.clip(VALUES_PER_BLOCK // len(self._weights), 1, 500))
        while taken := list(islice(self._instants, min(most, steps - self.steps))):
            q, acceleration, _, fields = zip(*taken, strict=True)
            cp = np.array(fields, np.float32)
            self._rows.append((np.array(q), np.array(acceleration), cp @ self._weights))
            self._cp.extend(cp)
            self.steps += len(taken)
        return self.steps == steps

    @property
    def q(self) -> Floats:
        return np.vstack([q for q, _, _ in self._rows])

    def record(self) -> Record:
        q, acceleration, sums = (
            np.vstack(part, dtype=float) for part in zip(*self._rows, strict=True)
        )
        return Record(q, acceleration, sums, np.array(self._cp))
