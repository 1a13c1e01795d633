"""Training is slow, so a study keeps each model that it has fitted."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ..base.hashing import digest

Fitted = TypeVar("Fitted")


def fitted_once(
    folder: Path, key: object, fit: Callable[[Path, Path], None], load: Callable[[Path], Fitted]
) -> Fitted:
    """Load the model of `key`, which is all that determines it.

    Args:
        fit: Takes the file to save the model in, and a folder for its checkpoints.
    """
    checkpoints = folder / digest(key)[:12]
    path = checkpoints.with_suffix(".h5")
    if not path.exists():
        fit(path, checkpoints)
        shutil.rmtree(checkpoints, ignore_errors=True)
    return load(path)
