"""Runs a sizing study in its folder."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from ...base.errors import InputError, suggest
from ...base.progress import track
from ...execution.calls import PausedError, SolverCalls, open_desk
from ...execution.exchange import write_calls, write_pending
from ...execution.fingerprint import Fingerprint
from ...execution.folder import claim_folder
from ...execution.function import solver_recipe
from ...io.columns import Column
from ...io.storage import digest
from ...io.writing import RESULT, atomic, written_as
from ...learning.tables.model import TableModel
from ...plugin.settings import Choice
from ..study_file import Outcome, StudyFile
from .config import SizingStudy
from .designs import Designs
from .record import Record
from .report import sections
from .search import Search
from .start import Start
from .summary import headlines, holdout_scores, summarise

log = logging.getLogger(__name__)

ANSWERS_TO_TELL = 3  # an output that so many answers lack is misnamed, not missing by accident


def run_sizing(study: StudyFile, folder: Path, *, seed: int = 0, workers: int = 1) -> Outcome:
    """Run or resume the study, and leave its summary, report and table of calls in `folder`."""
    with open_search(study, folder, seed=seed, workers=workers) as new_search:
        search, pause = new_search(), None
        try:
            if not search.outdated():
                _run(search, study.name)
            if not search.confirm():
                log.warning("The solver now answers differently. Earlier answers are set aside.")
                search = new_search()
                search.solver.unconfirmed.clear()
                _run(search, study.name)
        except PausedError as error:
            pause = error
        _check_outputs(search, study.name, 1)
        write_calls(folder, search)
        write_pending(folder, search.designs, pause.pending if pause else ())
        _save_model(search, folder / "model.h5")
        summary = summarise(search, str(pause or ""))
        Record.of(study, sections(search, summary, str(pause or ""))).publish(folder, summary)
        lines = headlines(search, summary, pause)
        if not pause:
            search.solver.forget_if_none_succeeded()
    return Outcome(folder, summary, summary["best"]["feasible"] and not pause, lines)


def _run(search: Search, name: str) -> None:
    with track("Solver calls", search.solver.remaining) as advance:
        search.solver.on_spend = partial(_on_spend, search, name, advance)
        search.run()


@contextmanager
def open_search(
    study: StudyFile, folder: Path, *, seed: int, workers: int
) -> Iterator[Callable[[], Search]]:
    """Check the whole study before touching `folder`, then yield what starts its search."""
    settings = study.parse(SizingStudy)
    designs = Designs(settings.space(), settings.goal())
    if settings.rules and not len(designs.space.sample(1, np.random.default_rng(0))):
        raise InputError(
            f"{study.name}: rules: no design within the bounds meets all. "
            "Ease one, or write an equality with ==."
        )
    recipe = solver_recipe(study, settings.solver)
    guide_recipe = settings.guide and solver_recipe(study, settings.guide)
    optimizer = study.create("optimizer", settings.optimizer)
    make_surrogate = partial(study.create, "surrogate", settings.surrogate)
    make_surrogate()
    entry = study.registry.find(settings.surrogate.plugin, "surrogate")
    plain = entry.configure(settings.surrogate.settings, study.folder).model_dump(mode="json")
    surrogate = Choice(plugin=entry.plugin.name, **plain)
    settings = settings.model_copy(update={"surrogate": surrogate})
    start = Start.read(settings.search.start, designs, study.registry)
    identity = {
        "job": "sizing",
        "variables": sorted(settings.variables),
        "objective": [designs.goal.objective, designs.goal.sign],
        "solver": settings.solver.plugin,
    }
    # A search with the same purpose is resumed. Any other starts from what the ledger holds.
    apart = {"solver", "guide", "surrogate", "execution", "search"}
    purpose = digest(
        [
            settings.model_dump(exclude=apart),
            settings.search.model_dump(exclude={"budget", "start"}),
            *(
                surrogate.model_dump(),
                designs.space.names,
                seed,
                vars(start.results),
                start.designs,
            ),
        ]
    )
    outputs = ["calls.csv", "set-aside.csv", "study.h5"]
    outputs += ["model.h5"] * (settings.search.policy == "replace")
    with (
        claim_folder(folder, identity, outputs, [settings.search.start], study.source),
        open_desk(folder, settings.execution, workers) as desk,
    ):

        def new_search() -> Search:
            own = purpose
            if settings.guide and guide_recipe:
                steerer = Fingerprint(guide_recipe.name, guide_recipe.make().fingerprint())
                own = digest([purpose, steerer.digest, settings.guide.budget])
            solver, guide = SolverCalls(recipe, desk, settings.search.budget, own), None
            if settings.guide and guide_recipe:
                steering = digest([own, solver.budget, solver.identity, solver.restarts])
                calls = settings.guide.budget or max(20 * len(designs.space), 100)
                guide = SolverCalls(guide_recipe, desk.at_hand(), calls, steering)
                if guide.identity == solver.identity:
                    raise InputError(
                        f"{study.name}: the guide is the solver itself. Make it cheaper."
                    )
            return Search(settings, designs, start, solver, guide, optimizer, make_surrogate, seed)

        yield new_search


def _save_model(search: Search, path: Path) -> None:
    """Keep a model of the whole space for `aeroloop predict`; a local one would mislead."""
    if search.learner.sampled is None:
        if written_as(path) == RESULT:
            path.unlink()
        return
    (model, rows), choice = search.learner.sampled, search.study.surrogate
    inputs = [Column(name, name, v.unit, v.bounds) for name, v in search.study.variables.items()]
    outputs = [Column(name, name) for name in search.goal.outputs]
    scores = holdout_scores(search)
    with atomic(path, RESULT) as scratch:
        TableModel(model, choice.plugin, choice.settings, inputs, outputs, rows, scores).save(
            scratch
        )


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
