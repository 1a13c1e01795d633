"""Digests that stand for contents."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np


def digest(content: object) -> str:
    """Hash a tree. A `Path` in it stands for the bytes of that file, wherever the file lies."""

    def summarise(leaf: Any) -> object:
        if isinstance(leaf, Path):
            with leaf.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        if isinstance(leaf, np.generic):
            return leaf.item()
        return [leaf.dtype.str, leaf.shape, hashlib.sha256(leaf.tobytes()).hexdigest()]

    text = json.dumps(content, sort_keys=True, default=summarise)
    return hashlib.sha256(text.encode()).hexdigest()
