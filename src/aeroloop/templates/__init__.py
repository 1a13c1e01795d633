"""Starting points for users' own studies and plugins."""

import keyword
import pkgutil
import re
import shutil
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from ..base.errors import InputError, suggest
from ..plugin.registry import Registry

BUNDLED = Path(__file__).parent
SCAFFOLD = BUNDLED / "plugin"


def init(template: str, folder: str | Path | None = None) -> Path:
    """Write a template into `folder`, by default named after it. No file is overwritten."""
    target = Path(folder or template)
    writers = _writers(target)
    if template not in writers:
        raise InputError(f"There is no template named {template!r}. {suggest(template, writers)}")
    with TemporaryDirectory() as scratch:
        writers[template](Path(scratch))
        written = (path for path in Path(scratch).rglob("*") if path.is_file())
        copies = {path: target / path.relative_to(scratch) for path in written}
        if taken := [copy for copy in copies.values() if copy.exists()]:
            raise InputError(f"{taken[0]} exists and is left as it is. Choose another folder.")
        for path, copy in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
    return target


def _writers(target: Path) -> dict[str, Callable[[Path], object]]:
    plugins = [entry.plugin for entry in Registry.installed().entries]
    studies = [path.parent for path in BUNDLED.glob("*/study.toml")]
    return {
        **{plugin.name: partial(_call, plugin.template) for plugin in plugins if plugin.template},
        **{study.name: partial(_copy, study) for study in studies},
        "plugin": partial(_scaffold, target.absolute().name, {plugin.name for plugin in plugins}),
    }


def _call(writer: str, folder: Path) -> None:
    pkgutil.resolve_name(writer)(folder)


def _copy(study: Path, folder: Path) -> None:
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(study, folder, ignore=ignore, dirs_exist_ok=True)


def _scaffold(name: str, taken: set[str], folder: Path) -> None:
    """Write a plugin package that is named after its folder, as far as that is safe."""
    package = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_") or "plugin"
    usable = package.isidentifier() and not keyword.iskeyword(package) and package not in taken
    if not usable or getattr(find_spec(package), "origin", None):
        package = f"my_{package}"
    for source in SCAFFOLD.rglob("*.in"):
        path = folder / str(source.relative_to(SCAFFOLD).with_suffix("")).replace(
            "PACKAGE", package
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source.read_text("utf-8").replace("PACKAGE", package), "utf-8")
