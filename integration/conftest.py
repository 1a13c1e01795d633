import os
from pathlib import Path

import pytest

from tests.conftest import cli  # noqa: F401


@pytest.fixture(scope="session")
def shared():
    """The folder that holds the real files, in `data/` and `cfd/`."""
    if "AEROLOOP_TEST_DATA" not in os.environ:
        pytest.skip("set AEROLOOP_TEST_DATA to the folder that holds data/ and cfd/")
    return Path(os.environ["AEROLOOP_TEST_DATA"]).resolve()
