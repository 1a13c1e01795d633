from dataclasses import dataclass

import pytest
from hypothesis import settings

from aeroloop.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@dataclass
class Exit:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the real command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Exit(ended.value.code or 0, *capsys.readouterr())

    return call
