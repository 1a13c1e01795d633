import shutil
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def expected(tmp_path, monkeypatch):
    """Works in a copy of the files of format version 1, and returns the values that they gave."""
    shutil.copytree(Path(__file__).with_name("version1"), tmp_path / "stored")
    monkeypatch.chdir(tmp_path / "stored")
    with np.load("expected.npz") as values:
        return dict(values)
