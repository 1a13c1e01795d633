"""The wing's members, and which thickness variable each belongs to."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aeroloop.base.errors import InputError, suggest

from .settings import Group

FAMILIES = {
    "ribs": ("rib",),
    "spars": ("front spar", "rear spar"),
    "skins": ("upper skin", "lower skin"),
    "stringers": ("upper stringers", "lower stringers"),
}
KINDS = FAMILIES | {kind: (kind,) for family in FAMILIES.values() for kind in family}


class WingMember(NamedTuple):
    """A rib, or what one kind of member has within one spanwise section. Both count from 1."""

    kind: str
    number: int

    def __str__(self) -> str:
        return f"{self.kind}{' ' if self.kind == 'rib' else ', section '}{self.number}"


def assign(
    members: Sequence[WingMember], groups: Mapping[str, Group]
) -> tuple[list[str], dict[str, float]]:
    """The name of each member's variable, and each variable's baseline."""
    variables: dict[WingMember, str] = {}
    made_by: dict[str, str] = {}
    for part, name in _owners(members, groups).items():
        variables[part] = variable = f"{name}_{part.number}" if groups[name].each else name
        if made_by.setdefault(variable, name) != name:
            raise InputError(
                f"groups: {made_by[variable]} and {name} both make {variable}. Rename one."
            )
    baseline = {variable: groups[name].baseline for variable, name in made_by.items()}
    return [variables[part] for part in members], baseline


def _owners(members: Sequence[WingMember], groups: Mapping[str, Group]) -> dict[WingMember, str]:
    """The name of each member's group, in the order of the groups."""
    owners: dict[WingMember, str] = {}
    for name, group in groups.items():
        chosen = {part for text in group.parts for part in _select(members, text, name)}
        if not chosen:
            raise InputError(
                f"groups.{name}: this wing has no {' or '.join(group.parts)}. "
                "Give `groups` that fit its ribs, sections and stringers."
            )
        for part in sorted(chosen):
            if owners.setdefault(part, name) != name:
                raise InputError(f"groups: {part} is in {owners[part]} and in {name}. Keep one.")
    if missing := [str(part) for part in members if part not in owners]:
        raise InputError(
            f"groups: no variable gives the thickness of {missing[0]}. `groups` replaces all the "
            "default groups, so it must cover every part."
        )
    return owners


def _select(members: Sequence[WingMember], text: str, group: str) -> list[WingMember]:
    words = " ".join(text.lower().split())
    span = re.search(r" ([0-9]{1,4})( ?- ?([0-9]{0,4}))?$", words)
    kind = words[: span.start()] if span else words
    if kind not in KINDS:
        raise InputError(f"groups.{group}: {text!r} names no parts. {suggest(kind, KINDS)}")
    first = int(span[1]) if span else 1
    last = first if span and not span[2] else int(span[3]) if span and span[3] else len(members)
    return [part for part in members if part.kind in KINDS[kind] and first <= part.number <= last]
