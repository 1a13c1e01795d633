"""The outcome of a sweep of flight conditions, with the recorded tests at rest beside it."""

from collections.abc import Callable, Sequence

from ....plugin.study import Outcome
from ....report.blocks import PREDICTED, SOLVED, Block, Grid, Picture, Section, Text, drawing
from ..onset import RestingFlow, lines_along, onset_in, onsets_in
from ..wing import Wing
from .sweeps import MARKS, SOURCES

AXES = {"mach": "Mach number", "alpha_deg": "incidence, degrees", "reynolds": "Reynolds number"}


def conditions_outcome(
    name: str, flows: Sequence[RestingFlow], wing: Wing, could_solve: bool
) -> Outcome:
    """`name` is the quantity to plot against. A doubt fails a study that could have solved it."""
    onsets = onsets_in(name, flows)
    solved, doubted = (sum(bool(getattr(f, key)) for f in flows) for key in ("solved", "doubts"))
    headlines = [
        f"conditions: {solved} from the solver, {len(flows) - solved} predicted and unchecked, "
        f"{doubted} with doubts",
        *map(str, onsets),
    ]
    failures = [
        f"{flow.condition}: {flow.doubts[0]}"
        for flow in flows
        if flow.doubts and (flow.solved or could_solve or not flow.answer.ok)
    ]
    blocks: list[Block] = [Text(f"{line[0].upper()}{line[1:]}.") for line in headlines]
    blocks += [_curves(name, flows, wing)] if any(flow.answer.ok for flow in flows) else []
    summary = {
        "conditions": [flow.summary(wing) for flow in flows],
        "buffet_onsets": [onset.summary() for onset in onsets],
        "failures": failures,
    }
    return Outcome(
        summary, headlines, [Section("Flight conditions", [*blocks, _cases(flows, wing)])]
    )


def _curves(name: str, flows: Sequence[RestingFlow], wing: Wing) -> Picture:
    def load(title: str, statistic: str) -> Callable[[RestingFlow], float | None]:
        return lambda flow: flow.loads[title][statistic] if flow.loads else None

    quantities = {
        "RMS lift": load("Lift", "rms"),
        "RMS root bending moment": load("Root bending moment", "rms"),
        "Mean lift": load("Lift", "mean"),
    }
    quantities = {"RMS cp": lambda flow: flow.fluctuation} | (quantities if wing.frame else {})
    lines = list(lines_along(name, flows))
    with drawing(10, 3) as figure:
        panels = figure.subplots(1, len(quantities), squeeze=False)[0]
        for number, (others, line) in enumerate(lines):
            colour = f"C{number % 10}" if len(lines) > 1 else PREDICTED
            places, onset = [flow.condition.stated[name] for flow in line], onset_in(name, line)
            for axes, (title, value) in zip(panels, quantities.items(), strict=True):
                values = [value(flow) or 0.0 for flow in line]
                swept = [k for k, flow in enumerate(line) if flow.answer.source != "recorded"]
                curve = [[column[k] for k in swept] for column in (places, values)]
                axes.plot(*curve, color=colour, label=str(others))
                for flow, place, height in zip(line, places, values, strict=True):
                    marker = "X" if flow.doubts and not flow.solved else "o"
                    edge, face = (SOLVED, SOLVED) if flow.solved else (colour, "white")
                    axes.plot(place, height, marker, mec=edge, mfc=face)
                if onset:
                    axes.axvline(onset.value, color=colour, linestyle=":")
                axes.set(title=title, xlabel=AXES[name])
        if len(lines) > 1:
            panels[0].legend()
        return Picture.of(figure, f"The wing at rest. Dotted: the onset of buffet. {MARKS}")


def _cases(flows: Sequence[RestingFlow], wing: Wing) -> Grid:
    rows = []
    for flow in flows:
        found, lift = flow.summary(wing), (flow.loads or {}).get("Lift", {})
        source = SOURCES[flow.answer.source] if flow.answer.ok else "no answer"
        sizes = lift.get("mean"), lift.get("rms"), flow.fluctuation
        figures = [*(size and round(size, 6) for size in sizes), found["frequency"]]
        rows.append(
            [
                str(flow.condition),
                source,
                *figures,
                found["estimated_error"],
                "; ".join(flow.doubts),
            ]
        )
    header = ["Condition", "Source", "Mean lift", "RMS lift", "RMS cp", "Buffet frequency"]
    caption = "Frequencies are cycles per unit of time. The error is of the mean and RMS maps."
    return Grid([*header, "Expected error", "Doubts"], rows, caption)
