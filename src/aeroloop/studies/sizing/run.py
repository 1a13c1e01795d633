"""Runs a sizing study."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...base.errors import InputError, suggest
from ...base.hashing import digest
from ...base.progress import track
from ...design.designs import Designs
from ...execution.context import Context
from ...execution.fingerprint import Fingerprint
from ...io.columns import Column
from ...io.frames import write_csv
from ...io.writing import RESULT, written_as
from ...learning.tables.coverage import Coverage
from ...learning.tables.learner import FEWEST_ROWS
from ...learning.tables.model import TableModel
from ...plugin.model_file import DesignWriter
from ...plugin.settings import Choice
from ...plugin.study import Outcome
from .config import SizingStudy
from .course import SearchCourse
from .headlines import headlines
from .margins import Margin, Margins
from .record import FILE, StudyRecord
from .report import sections
from .search import Search
from .solvers import factories
from .start import Start
from .summary import best_call, holdout_scores, summarise

log = logging.getLogger(__name__)

MARGINS = "margins.csv"
ANSWERS_TO_TELL = 3  # an output that so many answers lack is misnamed, not missing by accident


def run_sizing(settings: SizingStudy, context: Context) -> Outcome:
    name, new_search = context.study.name, prepare(settings, context)
    course = SearchCourse(new_search())
    with context.pausable():
        if not course.search.outdated():
            _run(course, name)
        if not course.search.confirm():
            log.warning("The solver now answers differently. Earlier answers are set aside.")
            course = SearchCourse(new_search())
            course.search.solver.unconfirmed.clear()
            _run(course, name)
    _check_outputs(course.search, name, 1)
    _save_model(course.search, context)
    margins = _margins(course, context)
    summary = summarise(course, margins, paused=bool(context.pause))
    _write_design(course.search, summary["best"], context)
    lines = headlines(course.search, summary, context.folder)
    outcome = Outcome(summary, lines, sections(course, margins, summary))
    return StudyRecord.of(context, outcome).save(context)


def prepare(settings: SizingStudy, context: Context) -> Callable[[], Search]:
    """Check the whole study before touching its folder, then return what starts its search."""
    study, designs = context.study, Designs(settings.space(), settings.goal())
    if settings.rules and not len(designs.space.sample(1, np.random.default_rng(0))):
        raise InputError(
            f"{study.name}: rules: no design within the bounds meets all. "
            "Ease one, or write an equality with ==."
        )
    factory, cheaper = factories(settings, study)
    optimizer = study.create("optimizer", settings.optimizer)
    make_surrogate = partial(study.create, "surrogate", settings.surrogate)
    make_surrogate()
    entry = study.find("surrogate", settings.surrogate)
    plain = entry.configure(settings.surrogate.settings, study.folder).model_dump(mode="json")
    surrogate = Choice(plugin=entry.plugin.name, **plain)
    start = Start.read(settings.search.start, designs, study.registry)
    if not settings.solver:
        if len(start.results) < FEWEST_ROWS:
            raise InputError(
                f"{study.name} has no [solver], so {settings.search.start} needs {FEWEST_ROWS} "
                f"rows or more with {', '.join(designs.goal.outputs)}. Add them, or a [solver]."
            )
        context.execution = context.execution.model_copy(update={"on": "export"})
    # A search with the same purpose is resumed. Any other starts from what the ledger holds.
    apart: dict[str, Any] = dict.fromkeys(["solver", "guide", "surrogate"], True)
    apart["search"] = {"budget", "start", "pictures"}
    aims = [settings.model_dump(exclude=apart), surrogate.model_dump(), settings.automatic]
    aims += [designs.space.names, context.seed]
    guide_budget = (settings.guide and settings.guide.budget) or max(20 * len(designs.space), 100)
    if cheaper:
        aims += [Fingerprint(cheaper.name, cheaper.make().fingerprint()).digest, guide_budget]
    purpose = digest([aims, vars(start.results), start.designs])
    identity = {
        "variables": sorted(settings.variables),
        "objective": [designs.goal.objective, designs.goal.sign],
        "solver": factory.name,
    }
    model = ["model.h5"] * (settings.search.policy == "replace" or not settings.solver)
    context.claim(identity, [FILE, MARGINS, *model], [settings.search.start])

    def new_search() -> Search:
        solver, guide = (
            context.solver(factory, settings.search.budget, purpose, confirm=False),
            None,
        )
        if cheaper:
            steering = digest([purpose, solver.budget, solver.identity, solver.restarts])
            guide = context.solver(cheaper, guide_budget, steering, cheap=True, confirm=False)
            if guide.identity == solver.identity:
                raise InputError(f"{study.name}: the guide is the solver itself. Make it cheaper.")
        return Search(
            settings,
            designs,
            start,
            solver,
            guide,
            optimizer,
            surrogate,
            make_surrogate,
            context.seed,
        )

    return new_search


def _run(course: SearchCourse, name: str) -> None:
    search = course.search
    with track("Solver calls", search.solver.remaining) as advance:
        search.solver.on_spend = partial(_on_spend, search, name, advance)
        course.run()


def _margins(course: SearchCourse, context: Context) -> Margins:
    designs, best = course.search.designs, best_call(course)
    if not best or not best.answer:
        return Margins()
    margins = Margins.of(designs, designs.rows([best.question])[0], best.answer, course.local)
    write_csv(
        context.folder / MARGINS, RESULT, pd.DataFrame(margins.entries, columns=Margin._fields)
    )
    return margins


def _write_design(search: Search, best: dict[str, Any], context: Context) -> None:
    solver = search.solver.solver
    if best["outputs"] and isinstance(solver, DesignWriter):
        paths = solver.write_design(best["inputs"], context.folder / "sized")
        if names := [path.relative_to(context.folder).as_posix() for path in paths]:
            best["files"] = names


def _save_model(search: Search, context: Context) -> None:
    """Keep a model of the whole space for `aeroloop predict`; a local one would mislead."""
    if search.learner.sampled is None:
        if written_as(context.folder / "model.h5") == RESULT:
            (context.folder / "model.h5").unlink()
        return
    (surrogate, x), choice = search.learner.sampled, search.surrogate
    inputs = [Column(name, name, v.unit, v.bounds) for name, v in search.study.variables.items()]
    outputs = [Column(name, name) for name in search.goal.outputs]
    model = TableModel(
        surrogate,
        choice.plugin,
        choice.settings,
        inputs,
        outputs,
        len(x),
        holdout_scores(search),
        Coverage(x),
    )
    with context.write("model.h5") as scratch:
        model.save(scratch)


def _on_spend(search: Search, name: str, advance: Callable[[int], None], calls: int) -> None:
    advance(calls)
    if calls and search.solver.spent < 100:
        _check_outputs(search, name, ANSWERS_TO_TELL)


def _check_outputs(search: Search, name: str, needed: int) -> None:
    """Stop a study that names an output which its solver does not give."""
    missing = set(search.goal.outputs) - set(search.designs.space.names)
    given, answers = set[str](), 0
    for call in search.solver.calls:
        if call.answer and call.answer.ok:
            given, answers = given | set(call.answer.values), answers + 1
            if missing <= given:
                return
    if answers >= needed:
        output = min(missing - given)
        raise InputError(f"{name}: the solver gives no number {output!r}. {suggest(output, given)}")
