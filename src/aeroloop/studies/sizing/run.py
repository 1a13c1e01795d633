"""Runs a sizing study."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...base.errors import InputError, suggest
from ...base.hashing import digest
from ...base.progress import track
from ...design.designs import Designs
from ...execution.context import Context
from ...execution.factory import SolverFactory
from ...execution.fingerprint import Fingerprint
from ...io.columns import Column
from ...io.writing import RESULT, written_as
from ...learning.tables.coverage import Coverage
from ...learning.tables.model import TableModel
from ...plugin.settings import Choice
from ...plugin.study import Outcome
from .config import SizingStudy
from .record import FILE, StudyRecord
from .report import sections
from .search import Search
from .start import Start
from .summary import headlines, holdout_scores, summarise

log = logging.getLogger(__name__)

ANSWERS_TO_TELL = 3  # an output that so many answers lack is misnamed, not missing by accident


def run_sizing(settings: SizingStudy, context: Context) -> Outcome:
    name, new_search = context.study.name, prepare(settings, context)
    search = new_search()
    with context.pausable():
        if not search.outdated():
            _run(search, name)
        if not search.confirm():
            log.warning("The solver now answers differently. Earlier answers are set aside.")
            search = new_search()
            search.solver.unconfirmed.clear()
            _run(search, name)
    _check_outputs(search, name, 1)
    _save_model(search, context)
    summary = summarise(search, paused=bool(context.pause))
    outcome = Outcome(summary, headlines(search, summary), sections(search, summary))
    return StudyRecord.of(context, outcome).save(context)


def prepare(settings: SizingStudy, context: Context) -> Callable[[], Search]:
    """Check the whole study before touching its folder, then return what starts its search."""
    study, designs = context.study, Designs(settings.space(), settings.goal())
    if settings.rules and not len(designs.space.sample(1, np.random.default_rng(0))):
        raise InputError(
            f"{study.name}: rules: no design within the bounds meets all. "
            "Ease one, or write an equality with ==."
        )
    factory = SolverFactory.chosen(study, settings.solver, designs.goal.outputs)
    cheaper = settings.guide and SolverFactory.chosen(study, settings.guide, designs.goal.outputs)
    optimizer = study.create("optimizer", settings.optimizer)
    make_surrogate = partial(study.create, "surrogate", settings.surrogate)
    make_surrogate()
    entry = study.find("surrogate", settings.surrogate)
    plain = entry.configure(settings.surrogate.settings, study.folder).model_dump(mode="json")
    settings = settings.model_copy(update={"surrogate": Choice(plugin=entry.plugin.name, **plain)})
    start = Start.read(settings.search.start, designs, study.registry)
    # A search with the same purpose is resumed. Any other starts from what the ledger holds.
    apart: dict[str, Any] = {"solver": True, "guide": True, "search": {"budget", "start"}}
    aims = [settings.model_dump(exclude=apart), designs.space.names, context.seed]
    guide_budget = (settings.guide and settings.guide.budget) or max(20 * len(designs.space), 100)
    if cheaper:
        aims += [Fingerprint(cheaper.name, cheaper.make().fingerprint()).digest, guide_budget]
    purpose = digest([aims, vars(start.results), start.designs])
    identity = {
        "variables": sorted(settings.variables),
        "objective": [designs.goal.objective, designs.goal.sign],
        "solver": settings.solver.plugin,
    }
    model = ["model.h5"] * (settings.search.policy == "replace")
    context.claim(identity, [FILE, *model], [settings.search.start])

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
            settings, designs, start, solver, guide, optimizer, make_surrogate, context.seed
        )

    return new_search


def _run(search: Search, name: str) -> None:
    with track("Solver calls", search.solver.remaining) as advance:
        search.solver.on_spend = partial(_on_spend, search, name, advance)
        search.run()


def _save_model(search: Search, context: Context) -> None:
    """Keep a model of the whole space for `aeroloop predict`; a local one would mislead."""
    if search.learner.sampled is None:
        if written_as(context.folder / "model.h5") == RESULT:
            (context.folder / "model.h5").unlink()
        return
    (surrogate, x), choice = search.learner.sampled, search.study.surrogate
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
