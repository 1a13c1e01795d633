"""Names what a solution says, as the values, entries and gradients of an answer."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

import numpy as np
from scipy import sparse

from aeroloop.data.answer import Answer, Member

from . import margins
from .margins import LinearisedValue
from .places import Places
from .solution import Change, Solution

FACTORS = ("load_factor", "safety_factor")
# Derivatives are stored with this many digits, to keep the ledger small.
DIGITS = 6


def outputs_of(places: Places, found: Solution) -> dict[str, list[LinearisedValue]]:
    """Each output's entries, with the worst first. Those that do not apply are left out."""
    model, value = places.model, attrgetter("value")
    mass = LinearisedValue(
        Member(""), found.mass * model.mass_unit, "mass", 0, [0], [model.mass_unit]
    )
    modes, carried = list(margins.frequencies(found)), model.non_structural_mass * model.mass_unit
    outputs = {
        "mass": [mass],
        "frequency": modes,
        "load_factor": sorted(margins.load_factors(places, found), key=value),
        "safety_factor": sorted(margins.safety_factors(places, found), key=value),
        "structural_mass": [mass._replace(value=mass.value - carried)],
        "displacement": sorted(margins.displacements(places, found), key=value, reverse=True),
    }
    # A limit goes on the safety factor where there is one, so only that needs the runners-up.
    peaks = margins.stresses(places, found, np.ones(len(places.part)), not outputs["safety_factor"])
    outputs["stress"] = sorted(peaks, key=value, reverse=True)
    outputs |= {f"frequency_{n}": [_alone(mode)] for n, mode in enumerate(modes[1:], start=2)}
    for probe in model.probes:
        signed = list(margins.readings(places, found, probe))
        sizes = [e._replace(value=abs(e.value), rates=np.sign(e.value) * e.rates) for e in signed]
        outputs[probe] = sorted(sizes, key=value, reverse=True)
        outputs |= {f"{probe}_{entry.member.case}": [_alone(entry)] for entry in signed}
    return {name: entries for name, entries in outputs.items() if entries}


def answer_of(
    outputs: dict[str, list[LinearisedValue]],
    changes: Iterable[Change] | None,
    variables: Sequence[str],
) -> Answer:
    values = {name: float(entries[0].value) for name, entries in outputs.items()}
    labelled = {
        name: dict(_labelled(entries))
        for name, entries in outputs.items()
        if entries[0].member.label
    }
    cases = {entry.case: entry.member.case for entry in outputs.get("displacement", [])}
    for name in FACTORS if len(cases) > 1 else ():
        for entry in sorted(outputs.get(name, []), key=attrgetter("case")):
            values.setdefault(f"{name}_{entry.member.case}", float(entry.value))
    gradients = {} if changes is None else _gradients(outputs, changes, variables)
    return Answer(values, entries=labelled, gradients=gradients)


def _labelled(entries: list[LinearisedValue]) -> Iterator[tuple[str, float]]:
    counts: Counter[Member] = Counter()
    for member, value, *_ in entries:
        counts[member] += 1
        yield member._replace(number=counts[member]).label, float(value)


def _alone(entry: LinearisedValue) -> LinearisedValue:
    return entry._replace(member=Member(""))


def _gradients(
    outputs: dict[str, list[LinearisedValue]], changes: Iterable[Change], variables: Sequence[str]
) -> dict[str, dict[str, float | list[float]]]:
    listed = [entry for entries in outputs.values() for entry in entries]
    readers = defaultdict(list)
    for row, entry in enumerate(listed):
        readers[entry.kind, entry.case].append(row)
    slopes = np.zeros((len(listed), len(variables)))
    for kind, case, columns, values in changes:
        if rows := readers[kind, case]:
            at, rates = [listed[row].at for row in rows], [listed[row].rates for row in rows]
            parts = np.concatenate(rates), np.concatenate(at), np.cumsum([0, *map(len, at)])
            slopes[rows, columns] = sparse.csr_array(parts, (len(rows), len(values))) @ values
    gradients: dict[str, dict[str, float | list[float]]] = {}
    for name, entries in outputs.items():
        own, slopes = np.split(slopes, [len(entries)])
        rounded = [[float(f"{slope:.{DIGITS}g}") for slope in column] for column in own.T.tolist()]
        gradients[name] = {
            variable: column if entries[0].member.label else column[0]
            for variable, column in zip(variables, rounded, strict=True)
        }
    return gradients
