"""The coupled responses and their loads, in words, pictures and tables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ....aeroelastic.stations import KINDS
from ....report.blocks import Block, Grid, Section, Text
from ..buffet_loads import Gauges
from ..response import BENDING, Response
from . import load_plots
from .load_plots import NAMES

SOURCES = {"solver": "solved", "surrogate": "predicted"}
MOTIONS = {
    "stable": "the wing is stable and a kick dies out",
    "growing": "the wing is unstable and its motion grows",
    "diverged": "the wing is unstable and its motion diverges",
    "buffeting": "the wing buffets",
    "limit cycle": "the wing is unstable and settles on a limit cycle",
}


def headlines(found: Sequence[Response], gauges: Gauges, summary: Mapping[str, Any]) -> list[str]:
    worst = _worst(found)
    doubts = [f"doubt about that: {doubt}" for doubt in worst.summary["doubts"]] if worst else []
    lines = [*_verdict(found, gauges), *doubts]
    if cases := summary["load_cases"]:
        lines.append(f"{len(cases['cases'])} load cases are in {cases['files']['whole']['table']}")
    return lines


def sections(
    found: Sequence[Response], gauges: Gauges, summary: Mapping[str, Any]
) -> list[Section]:
    worst, best = _worst(found), [each for each in _best(found) if each.loads]
    result: list[Block] = [Text(" ".join(map(sentence, _verdict(found, gauges))))]
    if not worst:
        return [
            Section("Result", result),
            Section("Coupled response", list(_motions(found, gauges))),
        ]
    result.append(load_plots.overview(worst, best, _case(worst, gauges)))
    result += [Text(f"Doubt: {doubt}.", "warning") for doubt in worst.summary["doubts"]]
    return [
        Section("Result", result),
        Section("Buffet loads", list(_loads(worst, gauges, summary))),
        Section("Coupled response", list(_motions(found, gauges))),
    ]


def _best(found: Sequence[Response]) -> list[Response]:
    """For each case the solved response, or else the predicted one."""
    return list({each.case: each for each in found if each.answer.ok}.values())


def _worst(found: Sequence[Response]) -> Response | None:
    swings = [(each.loads.loads.swing[BENDING], each) for each in _best(found) if each.loads]
    return max(swings, key=lambda pair: pair[0], default=(0, None))[1]


def _verdict(found: Sequence[Response], gauges: Gauges) -> Iterator[str]:
    best = _best(found)
    if (worst := _worst(found)) and (loads := worst.loads):
        swing, mean = loads.loads.swing[BENDING], loads.loads.mean[BENDING]
        moment = "root bending moment" if gauges.elastic.inertia else "aerodynamic root moment"
        share = f" ({100 * swing / abs(mean):.2g} % of its mean)" if swing < 10 * abs(mean) else ""
        error = worst.summary["estimated_error"]
        frequency = _amount(worst.sizes["dominant_frequency"], "frequency", gauges)
        yield (
            f"{_case(worst, gauges)}{', the worst case,' * (len(best) > 1)} "
            f"{MOTIONS[str(worst.motion)]} at {frequency}, "
            f"and its {moment} swings by up to {_amount(swing, 'bending', gauges)}{share} in "
            f"{_amount(gauges.exposure, 'time', gauges)}"
        )
        if gauges.elastic.inertia:
            ratio = loads.loads.rms[BENDING] / max(loads.aerodynamic[BENDING], 1e-300)
            yield f"the wing's inertia makes that swing {ratio:.2g} times what the air alone gives"
        else:
            yield "these loads are aerodynamic only: give `mass` in [loads] to add the inertia"
        name = list(gauges.points)[at := loads.accelerations.rms.argmax()]
        felt = _amount(loads.accelerations.rms[at], "acceleration", gauges)
        yield f"the RMS acceleration at the point {name!r} is {felt}"
        if worst.answer.source == "solver":
            yield "this is solved"
        else:
            expected = f", whose expected error in the RMS pressure is {100 * (error or 0):.0f} %"
            yield f"this is predicted by the ROM{expected * bool(error)}"
    elif all(each.motion == "stable" for each in best):
        yield "the flow is steady and a kick dies out in every case, so there are no buffet loads"
    for motion in ("limit cycle", "growing", "diverged"):
        first = min((each for each in best if each.motion == motion), key=_key, default=None)
        if first and first is not worst:
            yield f"{_case(first, gauges)} {MOTIONS[motion]} ({SOURCES[first.answer.source]})"


def _key(response: Response) -> tuple[float, float]:
    return response.case


def _case(response: Response, gauges: Gauges) -> str:
    pressure, factor = response.case
    stiffer = f" with frequencies x {factor:g}" * (factor != 1)
    return f"at a dynamic pressure of {pressure:,g} {gauges.unit('pressure')}".strip() + stiffer


def _amount(value: float, quantity: str, gauges: Gauges) -> str:
    plain = {"frequency": "cycles per unit of time", "time": "units of time"}.get(quantity, "")
    number = f"{float(f'{value:.3g}'):,.0f}" if value >= 1000 else f"{value:.3g}"
    return f"{number} {gauges.unit(quantity) or plain}".strip()


def sentence(line: str) -> str:
    return f"{line[0].upper()}{line[1:]}."


def _loads(worst: Response, gauges: Gauges, summary: Mapping[str, Any]) -> Iterator[Block]:
    assert worst.loads
    found, source = worst.loads, SOURCES[worst.answer.source]
    content = f"{source} loads ({gauges.content}) {_case(worst, gauges)}"
    exposure = _amount(gauges.exposure, "time", gauges)
    yield load_plots.along_span(worst, f"The {content}. Design peaks are for {exposure}.")
    header = [gauges.labelled("Distance from the root", "displacement")]
    for kind in KINDS:
        header += [
            gauges.labelled(f"{NAMES[kind]}: {what}", kind)
            for what in ("mean", "RMS", "peak swing")
        ]
    numbers = np.column_stack([found.loads.mean, found.loads.rms, found.loads.swing])
    yield Grid(
        header,
        np.column_stack([gauges.stations.spans, numbers.reshape(-1, 9)]).tolist(),
        f"The same {content}. The peak swing is the largest distance from the mean to expect in "
        f"{exposure}. Shear is positive up, bending lifts the tip, and torque raises the nose.",
    )
    felt = found.accelerations
    yield Grid(
        [
            "Point",
            *(
                gauges.labelled(f"Vertical acceleration: {x}", "acceleration")
                for x in ("RMS", "peak")
            ),
        ],
        list(zip(gauges.points, felt.rms.tolist(), felt.swing.tolist(), strict=True)),
    )
    yield load_plots.spectra(worst, f"Spectra of the {content}, from {worst.files['spectra']}.")
    if cases := summary["load_cases"]:
        names = [name for files in cases["files"].values() for name in files.values()]
        yield Grid(
            [
                *("Load case", "Critical for", header[0], "Dynamic pressure", "Source"),
                *(gauges.labelled(f"Swing of root {NAMES[k].lower()}", k) for k in KINDS),
            ],
            [
                [
                    *(case["name"], case["critical"], case["span"]),
                    summary["responses"][case["response"]]["dynamic_pressure"],
                    SOURCES[case["source"]] + ", doubted" * bool(case["doubts"]),
                    *case["fluctuating"].values(),
                ]
                for case in cases["cases"]
            ],
            f"Load cases ({gauges.content}). Together they reach every load's peak swing within "
            f"{100 * cases['shortfall']:.0f} %. They are in {', '.join(names)}.",
        )


def _motions(found: Sequence[Response], gauges: Gauges) -> Iterator[Block]:
    moment = "root bending moment" if gauges.elastic.inertia else "aerodynamic root moment"
    rows = [each.summary for each in found]
    doubts = dict.fromkeys(doubt for row in rows for doubt in row["doubts"])
    numbers = {doubt: number for number, doubt in enumerate(doubts, 1)}
    yield Grid(
        [
            gauges.labelled("Dynamic pressure", "pressure"),
            *("Motion", gauges.labelled("Frequency", "frequency"), "Growth rate"),
            *(gauges.labelled(f"{what} displacement", "displacement") for what in ("RMS", "Peak")),
            *(gauges.labelled(f"Peak {moment}", "bending"), "Expected pressure error, %", "Doubts"),
        ],
        [
            [
                row["dynamic_pressure"],
                f"{row.get('motion', 'failed')} ({SOURCES[row['source']]})"
                + f", frequencies x {row['frequency_factor']:g}" * (row["frequency_factor"] != 1),
                *(row.get("dominant_frequency"), row.get("growth_rate")),
                *(max(row.get(f"{what}_displacement", [None])) for what in ("rms", "peak")),
                row.get("peak_root_moment"),
                (error := row.get("estimated_error")) and round(100 * error, 1),
                ", ".join(str(numbers[doubt]) for doubt in row["doubts"]) or "none",
            ]
            for row in rows
        ],
        "Displacements are those of the mode that moves most. In buffet and on a limit cycle they "
        "are of the settled motion, and otherwise of the response to a kick. The growth rate is "
        "that of the least stable root, and a positive one is unstable.",
    )
    yield from (Text(f"Doubt {number}: {doubt}.", "warning") for doubt, number in numbers.items())
    yield load_plots.histories([each for each in found if each.answer.ok], gauges)
    elastic = gauges.elastic
    if elastic.left_over.max() > 1e-4:
        yield Grid(
            ["Mode", gauges.labelled("Frequency", "frequency"), "Outside the trained modes, %"],
            [[m["mode"], m["frequency"], round(100 * m["left_over"], 1)] for m in elastic.summary],
            "The flow drives the whole of each mode, but the ROM moves only the part that is a "
            "combination of the modes it was trained on.",
        )
