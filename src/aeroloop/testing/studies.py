"""What a study promises."""

import json
from pathlib import Path

from ..studies.runner import run
from .subject import Subject, require


def resumes_to_the_same_result(subject: Subject, folder: Path) -> None:
    """Run again in its folder, it must find the same, since that is how a study is resumed."""

    def result() -> object:
        name = subject.entry.plugin.name
        outcome = run(subject.sample, plugins=[name], out=folder, registry=subject.registry)
        stored = json.loads((outcome.folder / "summary.json").read_bytes())
        return {key: value for key, value in stored.items() if key != "seconds"}

    require(result() == result(), "Its summary changed. Draw random numbers from `context.seed`.")


PROMISES = [resumes_to_the_same_result]
