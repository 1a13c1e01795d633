"""Finds the one series in a folder, which may have a folder for each time, as OpenFOAM's do."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from aeroloop.base.errors import InputError

from .libraries import FORMATS, INDEXES
from .names import find_pressure, is_cp
from .stamps import NUMBER, UNIT, stem

# A folder often holds one series in several formats. The earliest of these is read.
PREFERRED = (*FORMATS, "tecplot", "table", "probes", "case", "su2")
TIME_FOLDERS = ("[-0-9]*/*", "*/[-0-9]*/*", "postProcessing/*/[-0-9]*/*")


def series_in(folder: Path, format_of: Callable[[Path], str | None]) -> dict[str, list[Path]]:
    """The best files by the pattern of their names: surfaces first, and then by format."""
    if format_of(folder):
        return {".": [folder]}
    timed = (path for pattern in TIME_FOLDERS for path in folder.glob(pattern))
    near = {*folder.iterdir(), *(path for path in timed if NUMBER.fullmatch(path.parent.name))}
    groups = _grouped(folder, near)
    return _best(groups, format_of) or _best(_grouped(folder, folder.glob("*[0-9]*/*")), format_of)


def only_series(folder: Path, found: dict[str, list[Path]], parts: bool) -> list[Path]:
    """Refuse several series, unless they may be the `parts` of one, from the same time folders."""
    if not found:
        raise InputError(f"{folder} holds no mesh file. Name the files themselves.")
    homes = {Path(pattern).parent for pattern in found}
    patches = len(homes) == 1 and homes.pop().name == "#"
    if len(found) > 1 and not (parts and patches):
        remedy = "Choose with --markers" if patches else "Name the files of one"
        raise InputError(f"{folder} holds several series: {', '.join(found)}. {remedy}.")
    return [path for files in found.values() for path in files]


def _grouped(folder: Path, paths: Iterable[Path]) -> dict[str, list[Path]]:
    groups: dict[str, list[Path]] = defaultdict(list)
    for path in sorted(paths):
        if path.is_file() and not path.name.startswith("."):
            home, name = path.parent.relative_to(folder), stem(path)
            if not NUMBER.fullmatch(home.name):
                name = re.sub(f"#{UNIT.pattern}", "#", NUMBER.sub("#", name))
            suffix = path.name.removeprefix(stem(path))
            pattern = Path(NUMBER.sub("#", home.as_posix())) / (name + suffix)
            groups[pattern.as_posix()].append(path)
    return groups


def _best(
    groups: dict[str, list[Path]], format_of: Callable[[Path], str | None]
) -> dict[str, list[Path]]:
    def rank(pattern: str, form: str) -> tuple[int, ...]:
        # OpenFOAM writes a file for each field, and names it after that.
        field = Path(pattern).name.rpartition("_")[0] or Path(pattern).name
        pressure = is_cp(field) or bool(find_pressure([field]))
        single = len(groups[pattern]) < 2 and form != "probes"
        surface = "surf" in pattern.lower()
        return form not in INDEXES, not surface, single, PREFERRED.index(form), not pressure

    forms = {pattern: format_of(files[0]) for pattern, files in groups.items()}
    ranks = {pattern: rank(pattern, form) for pattern, form in forms.items() if form}
    return {pattern: groups[pattern] for pattern in ranks if ranks[pattern] == min(ranks.values())}
