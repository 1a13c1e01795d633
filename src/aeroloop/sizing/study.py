"""Runs a sizing study in its folder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import InputError, suggest
from ..folder import claim_folder
from ..loop.calls import PausedError, SolverCalls, open_desk
from ..loop.fingerprint import Fingerprint
from ..loop.workers import Recipe
from ..progress import track
from ..settings import Choice, validate
from ..storage import digest
from ..study import Outcome, StudyFile
from ..tabular.columns import Column
from ..tabular.model import TableModel
from .designs import Designs
from .exchange import write_calls, write_pending
from .function import FunctionSolver
from .record import Record
from .report import sections
from .search import Search
from .settings import PlainFunction, SizingStudy
from .start import Start
from .summary import headlines, holdout_scores, summarise

ANSWERS_TO_TELL = 3  # an output that so many answers lack is misnamed, not missing by accident


def run_sizing(study: StudyFile, folder: Path, *, seed: int = 0, workers: int = 1) -> Outcome:
    """Run or resume the study, and leave its summary, report and table of calls in `folder`."""
    with open_search(study, folder, seed=seed, workers=workers) as search:
        pause = None
        try:
            with track("Solver calls", search.solver.remaining) as advance:
                search.solver.on_spend = partial(_on_spend, search, study.name, advance)
                search.run()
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


@contextmanager
def open_search(study: StudyFile, folder: Path, *, seed: int, workers: int) -> Iterator[Search]:
    """Check the whole study before touching `folder`, then yield its search, ready to run."""
    settings = study.parse(SizingStudy)
    designs = Designs(settings.space(), settings.goal())
    if settings.rules and not len(designs.space.sample(1, np.random.default_rng(0))):
        raise InputError(f"{study.name}: rules: no design within the bounds meets all. Ease one.")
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
    with claim_folder(folder, identity), open_desk(folder, settings.execution, workers) as desk:
        guide = None
        if settings.guide and guide_recipe:
            fingerprint = Fingerprint(recipe.name, recipe.make().fingerprint(), desk.ledger)
            steering = digest([purpose, settings.search.budget, fingerprint.digest])
            calls = settings.guide.budget or max(20 * len(designs.space), 100)
            guide = SolverCalls(guide_recipe, desk.at_hand(), calls, steering)
            purpose = digest([purpose, guide.identity, guide.budget])
        solver = SolverCalls(recipe, desk, settings.search.budget, purpose)
        if guide and guide.identity == solver.identity:
            raise InputError(f"{study.name}: the guide is the solver itself. Make it cheaper.")
        yield Search(settings, designs, start, solver, guide, optimizer, make_surrogate, seed)


def solver_recipe(study: StudyFile, choice: Choice) -> Recipe:
    if callable(choice.settings.get("function")):
        settings = validate(PlainFunction, choice.settings, f"{study.name}: solver")
        return Recipe(choice.plugin, partial(FunctionSolver, settings))
    return Recipe.chosen(study, choice)


def _save_model(search: Search, path: Path) -> None:
    """Keep a model of the whole space for `aeroloop predict`; a local one would mislead."""
    if search.learner.sampled is None:
        path.unlink(missing_ok=True)
        return
    (model, rows), choice = search.learner.sampled, search.study.surrogate
    inputs = [Column(name, name, v.unit, v.bounds) for name, v in search.study.variables.items()]
    outputs = [Column(name, name) for name in search.goal.outputs]
    scores = holdout_scores(search)
    TableModel(model, choice.plugin, choice.settings, inputs, outputs, rows, scores).save(path)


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
