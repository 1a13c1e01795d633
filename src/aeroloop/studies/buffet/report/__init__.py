"""The report of a buffet study."""

from collections.abc import Iterator

from ....report.blocks import Block, Grid, Section, Text
from ..summary import Findings
from . import histories
from .maps import Atlas
from .sweeps import sweep_section
from .taps import by_tap

MOST_ANIMATIONS = 3


def sections(findings: Findings) -> list[Section]:
    solver = "Synthetic" if findings.rom.synthetic else "CFD" if findings.wing.frame else "Data"
    found = [Section("Result", list(_result(findings)))]
    atlas = Atlas.of(findings.wing.planform) if findings.wing.frame else None
    for number, trial in enumerate(findings.trials):
        doubts = findings.summary["tests"][trial.run.name]["doubts"]
        blocks: list[Block] = [Text(f"Doubt: {doubt}.", "warning") for doubt in doubts]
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
    if findings.responses:
        found.append(Section("Coupled response", list(_responses(findings))))
    return [
        *found,
        Section("Training", list(_training(findings))),
        Section("Time", [_time(findings)]),
    ]


def _result(findings: Findings) -> Iterator[Block]:
    if findings.rom.synthetic:
        yield Text(
            "Synthetic flow: the pressure comes from an analytic model, not from CFD.", "warning"
        )
    if findings.study.description:
        yield Text(findings.study.description)
    yield from (Text(f"Failed: {failure}.", "warning") for failure in findings.failures)
    yield Text("; ".join(findings.rom.headlines) + ".")
    if frame := findings.wing.frame:
        yield Text(f"On this wing {frame}.", "warning" if frame.assumed else "plain")
    else:
        yield Text("The points have no cells, so no loads are shown.")
    tests = findings.summary["tests"]
    if not tests:
        return
    where = "over all points" if findings.wing.upper.all() else "on the suction side"
    keys = ["steps", "error", "estimated_error", "baseline_error", "mean_error", "rms_error"]
    yield Grid(
        ["Test", "Steps", "ROM", "ROM, as it expected", "pod_linear", "ROM's mean", "ROM's RMS"],
        [[name, *(_rounded(test[key]) for key in keys)] for name, test in tests.items()],
        f"Free-run error {where}: the RMS error over the RMS of the true fluctuation. "
        "0 is exact, and the true mean field scores 1. The last two columns are the errors of the "
        "mean and RMS maps on the same scale; a drift in phase does not change them.",
    )
    keys = ["scaled_mse", "scaled_mse_worst_point", "baseline_scaled_mse", "mean_field_scaled_mse"]
    yield Grid(
        ["Test", "ROM, %", "ROM at its worst point, %", "pod_linear, %", "Mean field, %"],
        [[name, *(test[key] and 100 * test[key] for key in keys)] for name, test in tests.items()],
        "The published measure: the mean square error of cp scaled to [-1, 1]. A constant field "
        "already scores well on it, so judge by the table above.",
    )


def _rounded(value: float | None) -> float | None:
    return value and round(value, 3)


def _responses(findings: Findings) -> Iterator[Block]:
    rows = findings.summary["responses"]
    yield histories.growth(rows)
    yield histories.responses(findings.responses, findings.wing)
    yield Grid(
        [
            *("Dynamic pressure", "Frequency factor", "Source", "Growth rate", "Frequency"),
            *("Peak displacement", "Peak root moment", "Doubts"),
        ],
        [
            [
                *(row["dynamic_pressure"], row["frequency_factor"]),
                "solved" if row["source"] == "solver" else "predicted",
                *(row.get("growth_rate"), row.get("frequency")),
                max(row.get("peak_displacement", [None])),
                row.get("peak_root_moment"),
                "; ".join(row["doubts"]),
            ]
            for row in rows
        ],
        "In the units of the flow. Frequencies are cycles per unit of time.",
    )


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
