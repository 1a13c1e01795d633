"""Finds the part of a test that the model was trained on."""

from collections.abc import Sequence

import numpy as np

from ...base.errors import InputError
from ...data.run import Run, blocks
from .scoring import GIVEN

# Runs that start from one flow share a short lead-in, which hardly flatters a score.
NOTICED, REFUSED = 0.1, 0.5


def repeated_shares(tests: Sequence[Run], training: Sequence[Run]) -> list[float]:
    """For each test, the share of its distinct scored snapshots that were trained on."""
    trained = set[int]().union(*map(_snapshots, training if tests else ()))
    scored = (_snapshots(run.excerpt(GIVEN)) for run in tests)
    return [len(own & trained) / len(own) for own in scored]


def check_unseen(tests: Sequence[Run], training: Sequence[Run]) -> None:
    for run, share in zip(tests, repeated_shares(tests, training), strict=True):
        if share > REFUSED:
            raise InputError(
                f"{share:.0%} of the test {run.name!r} is also a training run, so its error would "
                "mean nothing. Leave those steps out of the training run, or test on another run."
            )


def _snapshots(run: Run) -> set[int]:
    return {hash(row.tobytes()) for _, block in blocks(run.cp) for row in block.astype(np.float32)}
