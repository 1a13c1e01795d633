"""One solver call, outside any loop."""

import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from ..base.errors import InputError, suggest
from ..data.answer import Answer, Values
from ..design.space import Counted
from ..execution.factory import SolverFactory
from ..io.storage import write_json
from ..plugin.model_file import DEFAULT_SOLVER
from ..plugin.registry import Registry
from ..plugin.settings import Choice, Number, Settings, validate
from ..plugin.solver import Illustrator, Solver, ask
from ..plugin.study import StudyFile
from .study_file import open_study, read_toml


class _Variable(Settings):
    model_config = ConfigDict(extra="ignore")

    initial: float | None = None


class _Inputs(Settings):
    inputs: dict[str, Number]


class _Needed(Settings):
    """The little that one call needs from a study."""

    model_config = ConfigDict(extra="ignore")

    solver: Choice
    variables: Annotated[dict[str, _Variable], Counted] = Field(default_factory=dict)


def solve(
    study: str | Path | Mapping[str, Any] | None = None,
    inputs: Values | None = None,
    *,
    plugin: str | None = None,
    out: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
) -> Answer:
    """Solve one design. A failure is an answer with a status and a reason.

    Args:
        study: A study file, its tables as a dict, or a model file such as ``wing.bdf``.
            None solves the wing.
        inputs: Values of variables, which need not lie within the study's bounds. The others take
            their `initial`, or else the solver's own baseline.
        plugin: The name of a solver to use in place of the study's.
        out: A new or empty folder for the solver's files, `answer.json` and the pictures. Without
            it nothing is kept, unless the solve fails and leaves files that say why.
        overrides: Single settings by dotted key, such as ``{"solver.mesh.density": 2}``.
    """
    for key in overrides or {}:
        if key.split(".")[0] not in _Needed.model_fields:
            raise InputError(f"{key} has no effect on one solve. Start the key with `solver.`.")
    registry = registry or Registry.installed()
    if plugin:
        registry.find(plugin, "solver")
    if isinstance(study, str | Path) and _is_model(Path(study)):
        study = {"solver": {"model": study}}
    opened = open_study(
        {} if study is None else study, [plugin] if plugin else [], overrides, registry
    )
    if opened.entry.plugin.job != "sizing":
        raise InputError(f"{opened.name} is a buffet study. Use `aeroloop run` for it.")
    if opened.source and "solver" not in opened.tables:
        raise InputError(f"{opened.name} has no [solver] table. Add one, or give --plugin.")
    needed = _with_solver(opened).parse(_Needed)
    question = {name: v.initial for name, v in needed.variables.items() if v.initial is not None}
    for name in inputs or {}:
        if needed.variables and name not in needed.variables:
            hint = suggest(name, needed.variables)
            raise InputError(f"{opened.name} has no variable {name!r}. {hint}")
    question |= validate(_Inputs, {"inputs": inputs or {}}, "solve").inputs
    solver = SolverFactory.chosen(opened, needed.solver).make()
    if out is None:
        return _in_scratch_folder(solver, question)
    return _in_kept_folder(solver, question, Path(out))


def _is_model(path: Path) -> bool:
    """A study file may have any name, so long as it is TOML."""
    try:
        return path.suffix.lower() != ".toml" and not read_toml(path)
    except InputError:
        return bool(path.suffix) or path.is_file()


def _with_solver(study: StudyFile) -> StudyFile:
    table = study.tables.get("solver", {})
    if not isinstance(table, Mapping):
        return study
    return replace(study, tables={**study.tables, "solver": {"plugin": DEFAULT_SOLVER, **table}})


def _in_scratch_folder(solver: Solver, question: Values) -> Answer:
    folder, keep = Path(tempfile.mkdtemp(prefix="aeroloop-")), False
    try:
        answer = ask(solver, question, folder)
        keep = str(folder) in answer.reason
        return answer
    finally:
        if not keep:
            shutil.rmtree(folder, ignore_errors=True)


def _in_kept_folder(solver: Solver, question: Values, folder: Path) -> Answer:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder and is left as it is. Choose another.")
    answer = ask(solver, question, folder.absolute())
    write_json(folder / "answer.json", "solver's answer", {"inputs": question, **summary(answer)})
    if answer.ok and isinstance(solver, Illustrator):
        for number, picture in enumerate(solver.illustrate(folder), start=1):
            words = picture.caption.split()
            topic = "".join(filter(str.isalnum, words[0].lower())) if words else "picture"
            (folder / f"{number}-{topic}.{picture.format}").write_bytes(picture.image)
    return answer


def summary(answer: Answer) -> dict[str, Any]:
    """An answer as JSON data. A failed one has a reason and no outputs."""
    outcome = {"notes": dict(answer.notes)} if answer.ok else {"reason": answer.reason}
    more = {key: getattr(answer, key) for key in ("entries", "gradients") if getattr(answer, key)}
    return {
        "outputs": answer.values,
        "status": answer.status,
        **outcome,
        **more,
        "seconds": answer.seconds,
    }
