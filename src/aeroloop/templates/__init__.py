"""Starting points for users' own studies and plugins."""

import keyword
import os
import pkgutil
import re
import shutil
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..base.errors import InputError, suggest
from ..plugin.model_file import DEFAULT_SOLVER, StudyStarter
from ..plugin.registry import Registry
from ..plugin.solver import ask

BUNDLED = Path(__file__).parent
SCAFFOLD = BUNDLED / "plugin"


def init(template: str | Path, folder: str | Path | None = None) -> Path:
    """Write a template, or a study of a model file such as ``wing.bdf``, into `folder`.

    By default the folder is named after it. No file is overwritten.
    """
    given = Path(template)
    target = Path(folder or given.stem)
    writers = _writers(target)
    if not (writer := writers.get(str(template))):
        if not (given.suffix or given.is_file()):
            hint = suggest(str(template), writers)
            raise InputError(f"There is no template named {str(template)!r}. {hint}")
        writer = partial(_study_of_model, given, target)
    with TemporaryDirectory() as scratch:
        writer(Path(scratch))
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


def _study_of_model(model: Path, target: Path, folder: Path) -> None:
    """The study names the user's file where it lies, so that later changes to it count."""
    entry = Registry.installed().find(DEFAULT_SOLVER, "solver")

    def solve(more: Mapping[str, Any]) -> Mapping[str, Any]:
        with TemporaryDirectory() as scratch:
            answer = ask(entry.build(entry.configure({"model": model, **more})), {}, Path(scratch))
        if not answer.ok:
            raise InputError(f"{model} cannot be solved as it stands: {answer.reason}")
        return answer.values

    settings, path, home = entry.configure({"model": model}), model.resolve(), target.resolve()
    if not isinstance(settings, StudyStarter):
        raise InputError(f"The solver {DEFAULT_SOLVER!r} reads no model file. Name a template.")
    related = set(path.parents[:-1]) & {home, *home.parents}
    reference = Path(os.path.relpath(path, home)) if related else path
    (folder / "study.toml").write_text(settings.first_study(reference.as_posix(), solve), "utf-8")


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
