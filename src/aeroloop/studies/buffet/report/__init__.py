"""The part of a buffet report that shows the ROM: its accuracy, tests, sweep and training."""

from collections.abc import Iterator

from ....learning.fields.trust import by_statistics
from ....report.blocks import Block, Grid, Section, Text
from ..summary import Findings
from . import histories
from .maps import Atlas
from .sweeps import sweep_section
from .taps import by_tap

MOST_ANIMATIONS = 3


def sections(findings: Findings) -> list[Section]:
    solver = "Synthetic" if findings.rom.synthetic else "CFD" if findings.wing.frame else "Data"
    title = "Accuracy of the ROM" if findings.study.response else "Result"
    found = [Section(title, list(_accuracy(findings)))]
    atlas = Atlas.of(findings.wing.planform) if findings.wing.frame else None
    for number, trial in enumerate(findings.trials):
        doubts = findings.summary["tests"][trial.run.name]["doubts"]
        blocks: list[Block] = [Text(f"Doubt: {doubt}.", "warning") for doubt in doubts]
        if by_statistics(trial.answer):
            blocks.append(Text(f"{trial.headline(findings.wing)}. The ROM's run is one of many."))
        if atlas:
            blocks += [atlas.animation(trial, solver)] if number < MOST_ANIMATIONS else []
            blocks += [atlas.maps(trial, solver), atlas.chordwise(trial, solver)]
        else:
            blocks += [by_tap(trial, findings.wing.surface.points, solver)]
        blocks += [histories.loads(trial, findings.wing, solver)]
        found.append(Section(f"Test: {trial.run.name}", blocks))
    for run, doubts in findings.forecasts:
        blocks = [Text(f"Doubt: {doubt}.", "warning") for doubt in doubts]
        found.append(
            Section(f"Prediction: {run.name}", [*blocks, histories.forecast(run, findings.wing)])
        )
    if findings.sweep:
        found.append(sweep_section(findings.sweep, findings.wing))
    if findings.trainer.runs:
        found.append(Section("Training", list(_training(findings))))
    return [*found, Section("Time", [_time(findings)])]


def _accuracy(findings: Findings) -> Iterator[Block]:
    yield Text("; ".join(findings.rom.headlines) + ".")
    if frame := findings.wing.frame:
        yield Text(f"On this wing {frame}.", "warning" if frame.assumed else "plain")
    else:
        yield Text("The points have no cells, so no loads are shown.")
    tests = findings.summary["tests"]
    if not tests:
        return
    where = "over all points" if findings.wing.upper.all() else "on the suction side"
    columns = {
        "error": "Error of the ROM",
        "estimated_error": "Error that it expected",
        "baseline_error": "Error of a linear model",
        "mean_error": "Error of its mean pressure",
        "rms_error": "Error of its RMS pressure",
    }
    yield Grid(
        ["Test", "Steps predicted", *columns.values()],
        [
            [name, test["steps"], *(_rounded(test[key]) for key in columns)]
            for name, test in tests.items()
        ],
        f"The ROM predicted each test from its first snapshots alone. An error is the RMS error of "
        f"the pressure {where}, over the RMS of its true fluctuation: 0 is exact, and the true "
        "mean field scores 1. A drift in phase does not change the last two columns. Where the "
        "buffet is random, the first two errors are those of the mean and RMS pressure together.",
    )
    columns = {
        "scaled_mse": "ROM, %",
        "scaled_mse_worst_point": "ROM at its worst point, %",
        "baseline_scaled_mse": "Linear model, %",
        "mean_field_scaled_mse": "Constant mean field, %",
    }
    yield Grid(
        ["Test", *columns.values()],
        [
            [name, *(test[key] and 100 * test[key] for key in columns)]
            for name, test in tests.items()
        ],
        "The same tests by the measure of the literature: the mean square error of cp scaled to "
        "[-1, 1]. A constant field already scores well on it, so judge by the table above.",
    )


def _rounded(value: float | None) -> float | None:
    return value and round(value, 3)


def _training(findings: Findings) -> Iterator[Block]:
    moving = [run for run in findings.trainer.runs if run.q.any()]
    yield histories.training_motion(moving[0]) if moving else Text("The wing does not move.")
    if added_runs := findings.trainer.added_runs:
        yield Text(f"The ROM was then retrained with {len(added_runs)} solved cases of the sweep.")
    if curves := findings.rom.curves:
        yield histories.losses(curves)


def _time(findings: Findings) -> Grid:
    seconds = findings.summary["seconds"]
    rows = [["Training the ROM", seconds["rom_training"]], ["One ROM step", seconds["rom_step"]]]
    if seconds["solver_step"]:
        rows += [["One solver step", seconds["solver_step"]]]
        rows += [["Solving the training runs", seconds["training_runs"]]]
    if seconds["sweep_by_solver"]:
        parts = ("training_runs", "rom_training", "sweep_solved", "sweep_predicted")
        spent = sum(seconds[part] for part in parts)
        rows += [
            ["Solving the checked cases of the sweep", seconds["sweep_solved"]],
            ["The sweep with the ROM, all training and checks included", spent],
            ["The sweep by the solver alone (estimated from its step)", seconds["sweep_by_solver"]],
            [
                "Saved; negative if the sweep is too small to repay it",
                seconds["sweep_by_solver"] - spent,
            ],
        ]
    return Grid(["Work", "Seconds"], rows, "Wall time.")
