"""Runs a buffet study: train or load the ROM, test it, and couple it to the structure."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...base.errors import InputError
from ...execution.context import Context
from ...plugin.study import Outcome
from ...report.blocks import Block, Section, Text
from .config import BuffetStudy
from .coupled import CoupledRom, CoupledSolver
from .first_runs import export_motions
from .flutter.run import EXPORTS, investigate
from .inputs import Inputs
from .report import sections
from .report.responses import sentence
from .responses import Responses
from .rom_step import examine, write_results
from .summary import Findings

SYNTHETIC = "Synthetic flow: the pressure comes from an analytic model, not from CFD."


def run_buffet(study: BuffetStudy, context: Context) -> Outcome:
    inputs = Inputs.of(study, context.study, context.seed)
    exported = study.solver and context.execution.on == "export"
    if exported and study.model:
        raise InputError("A coupled run cannot be exported. Leave out [solver] or [execution].")
    outputs = ["model.h5"] * (not study.model) + [*EXPORTS] * bool(study.response)
    context.claim(inputs.identity(context.seed), outputs)
    if exported:
        export_motions(inputs, context.folder / "pending")
    findings, swept = examine(inputs, context)
    write_results(findings, context)
    steps = [*_couple(inputs, findings, context), *swept]
    steps.append(Outcome(findings.summary, findings.headlines, sections(findings)))
    return _joined(study, steps)


def _couple(inputs: Inputs, findings: Findings, context: Context) -> list[Outcome]:
    """The steps that need a structure."""
    if not (gauges := inputs.gauges):
        return []
    trainer, solver = findings.trainer, None
    rom = CoupledRom(
        trainer.rom.at(trainer.start.condition), trainer.start, gauges.elastic, context.seed
    )
    if inputs.coupled:
        solver = CoupledSolver(context.solver(inputs.coupled), rom, trainer.runs)
    # Stability comes first, since its solved runs correct the roots of every response.
    stability, flutter = investigate(
        inputs.study, context, inputs.saved or trainer.rom, rom, solver
    )
    responses = Responses(inputs.study, gauges, rom, solver, stability, context.folder).run()
    # In buffet the responses open the report, and they carry the doubts of their roots.
    verdict = Text(" ".join(map(sentence, flutter.headlines[: 1 if rom.buffets else None])))
    flutter = replace(flutter, sections=[Section("Result", [verdict]), *flutter.sections])
    return [responses, flutter] if rom.buffets else [flutter, responses]


def _joined(study: BuffetStudy, steps: Sequence[Outcome]) -> Outcome:
    """One outcome of many. Failures add up, and sections of the same title become one."""
    summary: dict[str, Any] = {"responses": []}
    for step in reversed(steps):
        summary |= step.summary
    failures = [line for step in steps for line in step.summary.get("failures", ())]
    lines = [line for step in steps for line in step.headlines]
    warnings = [SYNTHETIC] * summary["synthetic"] + [f"Failed: {line}." for line in failures]
    blocks: dict[str, list[Block]] = {"Result": [Text(line, "warning") for line in warnings]}
    for section in (section for step in steps for section in step.sections):
        blocks.setdefault(section.title, []).extend(section.blocks)
    blocks["Result"] += [Text(study.description)] * bool(study.description)
    return Outcome(
        summary | {"failures": failures},
        [*dict.fromkeys(lines), *(f"FAILED {line}" for line in failures)],
        [Section(title, own) for title, own in blocks.items()],
        not failures and all(step.passed for step in steps),
        study.title or "",
    )
