"""The first study of a deck. Where the deck sets no limit, it keeps what the deck achieves."""

import json
import logging
from collections.abc import Iterator, Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from math import isfinite

from aeroloop.base.errors import InputError
from aeroloop.plugin.model_file import Trial

from .model import NastranModel
from .variables import SIZED, Linear, Variables

log = logging.getLogger("aeroloop")

ULTIMATE = 1.5
# So low an allowable stress that the materials which get it set the safety factor.
TINY = 1e-12
# How many times thinner or thicker a size may get: with no DESVAR, and with one.
REACH, FARTHEST = 5, 100


def first_study(source: NastranModel, reference: str, solve: Trial) -> str:
    """`reference` is how the study file names the deck."""
    variables, lacking = source.variables, source.properties.lacking
    if not variables.baseline:
        raise InputError(f"{source.path.name} has no PSHELL, PROD or PBAR to size. Add one.")
    found = solve({"allowable_stress": dict.fromkeys(lacking, TINY)})
    if not found["mass"] > 0:
        raise InputError(f"{source.path.name} has no mass to save. Give each MAT1 its RHO.")
    solver = ['plugin = "shell_fe"', f"model = {json.dumps(reference, ensure_ascii=False)}"]
    if lacking and "safety_factor" in found:
        stress = _rounded(ULTIMATE * TINY / found["safety_factor"], ROUND_CEILING)
        each = ", ".join(f"{number} = {stress}" for number in lacking)
        log.warning(
            "The deck gives no allowable stress (ST of MAT1), so the study only keeps its present "
            "peak stress. Put your material's in `allowable_stress`."
        )
        solver += [
            "# TO DO: the deck gives no allowable stress for these MAT1. Put in your own.",
            f"# This is {ULTIMATE} times the present peak stress, which may be too much for them.",
            f"allowable_stress = {{ {each} }}",
        ]
    if source.deck.all("DCONSTR", "DVGRID"):
        log.warning("DCONSTR, DRESP and DVGRID are not used. Set the limits in [constraints].")
    rules = list(_rules(variables))
    lines = [
        "# The lightest sizes for a Nastran deck. All numbers are in the deck's own units.",
        "# Run it with: aeroloop run study.toml",
        *(f"# In the deck, {remark}." for remark in source.deck.remarks),
        *["", "[solver]", *solver],
        *["", "[objective]", _noted('minimize = "mass"', f"now {found['mass']:.6g}")],
        *["", "[constraints]", *_constraints(found)],
        *["", _noted("[variables]", "CHECK: set `min` to your minimum gauge"), *_ranges(variables)],
        *(["", "[rules]", *rules] if rules else []),
    ]
    return "\n".join([*lines, ""])


def _constraints(found: Mapping[str, float]) -> Iterator[str]:
    loaded = "safety_factor" in found
    if loaded:
        yield f"# CHECK: {ULTIMATE} takes the loads as limit loads. Use 1 for ultimate loads."
    else:
        log.warning("The deck has no load case, so the study only keeps its present frequency.")
        yield "# TO DO: the deck has no load case, so nothing checks its strength. Add subcases to"
        yield '# it, or `loads = "a.csv"` to [solver]. Then limit safety_factor and load_factor.'
    for name, meaning in (
        ("safety_factor", "allowable over peak stress"),
        ("load_factor", "buckling"),
    ):
        if name in found:
            now = f"; now {found[name]:.4g}" * (name == "load_factor")
            yield _noted(f"{name} = {{ min = {ULTIMATE} }}", meaning + now)
    if "frequency" in found:
        limit = f"frequency = {{ min = {_rounded(found['frequency'], ROUND_FLOOR)} }}"
        yield _noted("# " * loaded + limit, "the lowest, as it is now")
    if "displacement" in found:
        limit = f"# displacement = {{ max = {_rounded(found['displacement'], ROUND_CEILING)} }}"
        yield _noted(limit, "the largest, as it is now")


def _ranges(variables: Variables) -> Iterator[str]:
    for name, initial in variables.baseline.items():
        card = variables.cards[name]
        sized = [
            variables.properties[n] for n, size in variables.sizes.items() if name in size.terms
        ]
        meaning = ", ".join(f"{SIZED[own.name]} of {own.name} {own.text(0)}" for own in sized[:3])
        meaning += " and more" * (len(sized) > 3)
        reach = FARTHEST if card.name == "DESVAR" else REACH
        low, high = sorted([initial / reach, initial * reach])
        if card.name == "PBAR":
            low, meaning = initial, f"{meaning}: may not shrink, as its I1, I2 and J would stay"
        if card.name == "DESVAR":
            least, most = _allowed(variables, name)
            if not least <= initial <= most:
                raise card.error(
                    "starts outside its own bounds, or those of a DVPREL1. Correct it."
                )
            if initial > 0 and not any(s.constant for s in _bounded(variables) if name in s.terms):
                low, high = max(low, least), min(high, most)
            else:  # an increment, which may well pass through zero
                low, high = (
                    own if isfinite(own) else near for own, near in [(least, low), (most, high)]
                )
            if (low, high) != (least, most):
                meaning += f"; the deck allows {least:g} to {most:g}"
        bounds = f"min = {low:.12g}, max = {high:.12g}, initial = {initial!r}"
        yield _noted(f"{name} = {{ {bounds} }}", meaning)


def _bounded(variables: Variables) -> list[Linear]:
    return [*variables.desvars.values(), *variables.sizes.values()]


def _allowed(variables: Variables, name: str) -> tuple[float, float]:
    """The range in which all that depends on this variable alone keeps its bounds."""
    ranges = [
        sorted((bound - size.constant) / size.terms[name] for bound in (size.least, size.most))
        for size in _bounded(variables)
        if list(size.terms) == [name]
    ]
    return max(low for low, _ in ranges), min(high for _, high in ranges)


def _rules(variables: Variables) -> Iterator[str]:
    """The bounds of whatever depends on several variables."""
    for i, size in enumerate((s for s in _bounded(variables) if len(s.terms) > 1), start=1):
        total = " + ".join([repr(size.constant), *(f"{k!r} * {x}" for x, k in size.terms.items())])
        for side, sign, bound in ("min", ">=", size.least), ("max", "<=", size.most):
            if isfinite(bound):
                yield f'{side}_{i} = "{total} {sign} {bound!r}"'


def _rounded(value: float, direction: str) -> float:
    return float(Context(4, direction).create_decimal(repr(value)))


def _noted(line: str, comment: str) -> str:
    return f"{line:59} # {comment}"
