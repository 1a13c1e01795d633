"""The stability step: linearise the ROM, find each structure's onset, and write the exports."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ....aeroelastic.coupling import Structure
from ....aeroelastic.loads import FORCES
from ....aeroelastic.stability.linear_flow import LinearFlow
from ....base.arrays import Floats
from ....base.errors import InputError
from ....data.answer import Answer, Oracle
from ....execution.context import Context
from ....io.linear_models import CONVENTION, default_k, write_forces, write_state_space
from ....io.writing import RESULT
from ....learning.fields.linearising import cycles_per_step, small_amplitudes
from ....learning.fields.rom import Rom
from ....plugin.flow import Advance
from ....plugin.study import Outcome
from ....report.blocks import Block, Section, Text
from ..config import BuffetStudy
from ..coupled import CoupledRom
from ..elastic_wing import ElasticWing
from ..report.flutter import boundary_blocks, height, stability_blocks, verdict
from .boundary import at_other_conditions
from .bracket import SolvedOnsets
from .onsets import onsets
from .stability import Stability

EXPORTS = ("forces.csv", "forces.op4", "state_space.mat")
REACH = 1.25  # how far the flow may raise a mode's frequency, within the band that is linearised
SMALLEST, LARGEST = 1e-5, 5e-3  # pulse, over the chord


def structures(study: BuffetStudy, elastic: ElasticWing) -> list[dict[str, Any]]:
    """One question for each frequency factor and each variant. Bad variants are refused here."""
    assert study.response
    top, count = max(study.response.dynamic_pressures), len(elastic.masses)

    def question(name: str, factor: float, **changes: Any) -> dict[str, Any]:
        structure = replace(elastic.structure(top, np.zeros(count), 0, factor), **changes)
        return {"structure": structure, "labels": {"structure": name, "frequency_factor": factor}}

    found = [
        question("as given" if factor == 1 else f"frequencies x {factor:g}", factor)
        for factor in dict.fromkeys(study.response.frequency_factors)
    ]
    for name, variant in study.flutter.variants.items():
        changes = variant.model_dump(exclude_none=True)
        for key in changes.keys() - {"damping"}:
            if len(changes[key]) != count:
                raise InputError(
                    f"flutter.variants.{name}.{key}: give one for each of {count} modes."
                )
            changes[key] = np.array(changes[key])
        found.append(question(name, 1.0, **changes))
    return [{**asked, "number": number} for number, asked in enumerate(found)]


def investigate(
    study: BuffetStudy, context: Context, rom: Rom, coupled: CoupledRom, solver: Oracle | None
) -> tuple[Stability, Outcome]:
    """`rom` is the model as it was trained, which may span more conditions than `coupled`."""
    assert study.response
    questions, pressures = structures(study, coupled.elastic), study.response.dynamic_pressures
    stability = _linearised(coupled, [question["structure"] for question in questions], pressures)
    solved = SolvedOnsets(stability, solver, study.flutter, coupled.buffets) if solver else None
    condition = coupled.rom.domain.condition
    labels = {"condition": str(condition), **asdict(condition)}
    rows = [labels | row for row in onsets(questions, stability, solved)]
    exports = _export(study, context, stability, questions)
    others = at_other_conditions(study, context, rom, condition)
    boundary = rows + [row for other in others for row in other["onsets"]]
    failures = [
        *(solved.failures if solved else ()),
        *(f"{o['onsets'][0]['condition']}: {line}" for o in others for line in o["failures"]),
    ]
    if study.flutter.policy == "verify":
        failures += [f"flutter: {row['disagreement']}" for row in rows if row.get("disagreement")]
    lowest = _lowest(rows)
    summary = {
        "flutter": None if lowest["dynamic_pressure"] is None else lowest,
        "onsets": boundary,
        "linear_model": exports,
        "flutter_steps": (solved.steps if solved else 0) + sum(o["flutter_steps"] for o in others),
        "failures": failures,
    }
    lines = list(_headlines(boundary, max(pressures), bool(others)))
    loci = [stability.locus(question["structure"]) for question in questions]
    blocks: list[Block] = [Text(f"{line[0].upper()}{line[1:]}.") for line in lines]
    blocks += [*stability_blocks(rows, loci), _exported(exports)]
    sections = [Section("Stability", blocks)]
    if others:
        sections.append(
            Section("Flutter boundary", list(boundary_blocks(boundary, max(pressures))))
        )
    return stability, Outcome(summary, lines, sections, not failures)


def _linearised(
    coupled: CoupledRom, cases: Sequence[Structure], pressures: Sequence[float]
) -> Stability:
    rom, elastic = coupled.rom, coupled.elastic
    loads, domain, unit = elastic.wing.loads, elastic.wing.domain, elastic.wing.unit
    outputs = (loads.weights * loads.references)[:, FORCES].T
    fastest = max(case.frequencies[case.dynamic(domain.step)].max(initial=0) for case in cases)
    band = cycles_per_step(rom, REACH * fastest * domain.step) / domain.step
    felt = elastic.to_trained / np.maximum(small_amplitudes(rom), 1e-30)
    amplitudes = np.clip(1 / (abs(felt).max(axis=1) + 1e-30), SMALLEST * unit, LARGEST * unit)

    def march() -> Advance:
        return elastic.driving(rom.march(coupled.rest, outputs=outputs))

    def assess(q: Floats) -> Answer:
        return coupled.judged({"q": q})

    flow = LinearFlow.of(march, amplitudes, band, domain.step, felt)
    flow = replace(flow, mach=domain.mach, chord=domain.chord, speed=domain.speed)
    held = rom.held_out
    in_forces = held.forces / held.error if held.forces and held.error else 1.0
    return Stability(flow, assess, pressures, domain.step, in_forces)


def _export(
    study: BuffetStudy,
    context: Context,
    stability: Stability,
    questions: Sequence[Mapping[str, Any]],
) -> dict[str, Any]:
    flow, (*tables, matlab) = stability.flow, (context.folder / name for name in EXPORTS)
    nominal = min(questions, key=lambda asked: abs(asked["labels"]["frequency_factor"] - 1))
    structure, k = nominal["structure"], list[float]()
    write_state_space(matlab, stability.locus(structure).system, stability.pressures, kind=RESULT)
    if flow.speed:
        k = study.flutter.k or default_k(flow).tolist()
        for path in tables:
            write_forces(path, flow, k, kind=RESULT)
    return {
        "source": "surrogate",
        "corrected_by_solver": stability.corrected,
        "convention": CONVENTION,
        "k": k,
        "structure": nominal["labels"]["structure"],
        "highest_frequency": flow.band,
        "flow_frequency": flow.oscillation,
        "misfit": flow.misfit,
        "doubts": stability.doubts(structure),
    }


def _exported(exports: Mapping[str, Any]) -> Text:
    forces = f" forces.csv and forces.op4 hold them as Q, where {CONVENTION}." * bool(exports["k"])
    corrected = ", and corrected by the solver's coupled runs" * exports["corrected_by_solver"]
    return Text(
        f"The linear forces are predicted{corrected}. Their state space is in state_space.mat."
        + forces
    )


def _lowest(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Or, where none has an onset, the one of which that is least certain."""
    return min(rows, key=lambda row: (height(row), row["source"] == "solver", not row["doubts"]))


def _headlines(rows: Sequence[dict[str, Any]], highest: float, several: bool) -> Iterator[str]:
    for condition in dict.fromkeys(row["condition"] for row in sorted(rows, key=height)):
        own = [row for row in rows if row["condition"] == condition]
        row = _lowest(own)
        named = len(own) > 1 and row["dynamic_pressure"] is not None
        where = ", ".join([condition] * several + [row["structure"]] * named)
        yield f"{where}{': ' * bool(where)}{verdict(row, highest)}"
        yield from (f"doubt about that: {doubt}" for doubt in row["doubts"])
