"""Starting points for users' own studies and plugins."""

import shutil
from pathlib import Path

from .errors import InputError, suggest
from .study import BUNDLED


def init(template: str, folder: str | Path | None = None) -> Path:
    """Write a commented study into `folder` (by default named after the template); return it."""
    known = sorted(path.parent.name for path in BUNDLED.glob("*/study.toml"))
    if template not in known:
        raise InputError(f"There is no template named {template!r}. {suggest(template, known)}")
    source, target = BUNDLED / template, Path(folder or template)
    files = [path for path in source.iterdir() if path.is_file()]
    if taken := [path.name for path in files if (target / path.name).exists()]:
        raise InputError(f"{target / taken[0]} exists and is left as it is. Choose another folder.")
    target.mkdir(parents=True, exist_ok=True)
    for path in files:
        shutil.copyfile(path, target / path.name)
    return target
