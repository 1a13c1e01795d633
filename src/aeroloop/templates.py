"""Starting points for users' own studies and plugins."""

import pkgutil
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from .errors import InputError, suggest
from .registry import Registry
from .study import BUNDLED


def init(template: str, folder: str | Path | None = None) -> Path:
    """Write a template into `folder`, by default named after it. No file is overwritten."""
    writers = _writers()
    if template not in writers:
        raise InputError(f"There is no template named {template!r}. {suggest(template, writers)}")
    target = Path(folder or template)
    with TemporaryDirectory() as scratch:
        writers[template](Path(scratch))
        for path in Path(scratch).rglob("*"):
            if path.is_file() and (taken := target / path.relative_to(scratch)).exists():
                raise InputError(f"{taken} exists and is left as it is. Choose another folder.")
        for path in Path(scratch).rglob("*"):
            if path.is_file():
                copy = target / path.relative_to(scratch)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
    return target


def _writers() -> dict[str, Callable[[Path], object]]:
    def copy(source: Path, folder: Path) -> None:
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(source, folder, ignore=ignore, dirs_exist_ok=True)

    def call(name: str, folder: Path) -> None:
        pkgutil.resolve_name(name)(folder)

    plugins = [entry.plugin for entry in Registry.installed().entries]
    return {
        **{plugin.name: partial(call, plugin.template) for plugin in plugins if plugin.template},
        **{
            study.parent.name: partial(copy, study.parent) for study in BUNDLED.glob("*/study.toml")
        },
    }
