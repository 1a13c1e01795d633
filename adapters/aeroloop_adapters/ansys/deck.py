"""Writes an APDL deck that builds the model, solves it and writes its results as text."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count

import numpy as np

from aeroloop.base.arrays import Floats, Ints
from aeroloop.data.shell_model import SizedModel, rigid_motions

from ..fe.connections import STROKE, TOKEN, Connections
from ..fe.serendipity import SerendipityMesh, entries, sections
from ..fe.solution import BUCKLING_MODES, FREQUENCIES

AXES = "XYZ"
FREEDOMS = ("UX", "UY", "UZ", "ROTX", "ROTY", "ROTZ")
LOADS = ("FX", "FY", "FZ", "MX", "MY", "MZ")
STRESSES = ("X", "Y", "Z", "XY", "XZ", "YZ")
MASS, SPRING, ROD = 2, 3, 4


class ApdlDeck:
    """The deck holds no text from the user, and is safe to run twice.

    After the model's nodes come those of the strokes, the pilot node, and the ground of springs.
    """

    def __init__(self, mesh: SerendipityMesh) -> None:
        self.mesh, self.connections = mesh, Connections(mesh, mesh.model.sized({}))
        self.pilot = self.connections.count + 1
        self.centre: Floats = mesh.points.mean(axis=0)

    @cached_property
    def batches(self) -> list[Ints]:
        """Sets of elements that share no node.

        MAPDL averages nodal stress over the selected elements. With one such set selected, each
        element's own corner stresses come out.
        """
        taken: list[set[int]] = [set() for _ in range(self.pilot)]
        chosen = []
        for corners in self.mesh.cells[:, :4].tolist():
            near = set().union(*(taken[node] for node in corners))
            chosen.append(next(batch for batch in count() if batch not in near))
            for node in corners:
                taken[node].add(chosen[-1])
        return [
            np.flatnonzero(np.equal(chosen, batch)) for batch in range(max(chosen, default=-1) + 1)
        ]

    def text(self, sized: SizedModel, job: str) -> str:
        """The results go to `job`.txt and end with the job's name, of at most 16 characters."""
        reopen = f"*CFOPEN,{job},txt,,APPEND"
        # /CLEAR restores the session's own job name, whose result files a solve would overwrite.
        lines = ["FINISH", "/CLEAR,NOSTART", f"/FILNAME,{job}", "/NOPR", "/GRAPHICS,FULL"]
        lines += [f"*CFOPEN,{job},txt", *_label("RESULTS"), "*CFCLOS"]
        lines += [*self._model(sized), *self._arrays()]
        if sized.mass > 0:  # Vibration comes first, before any prestress exists.
            lines += ["/SOLU", "ANTYPE,MODAL,NEW", f"MODOPT,LANB,{FREQUENCIES}"]
            lines += [f"MXPAND,{FREQUENCIES}", *_solve(), "/POST1", reopen]
            lines += [*_modes(FREQUENCIES, "MODE"), "*CFCLOS", "FINISH"]
        for loads in self.mesh.loads(sized):
            lines += ["/SOLU", "ANTYPE,STATIC,NEW", "PSTRES,ON", "IRLF,-1", "FDELE,ALL,ALL"]
            lines += [f"F,{node},{LOADS[k]},{value:.13g}" for node, k, value in entries(loads)]
            lines += [*_solve(), "*GET,WEIGHED,ELEM,0,MTOT,X", "/POST1", reopen]
            lines += [*self._static(), "*CFCLOS", "FINISH"]
            # RANGE searches upwards from zero. The default would start with negative multipliers.
            lines += ["/SOLU", "ANTYPE,BUCKLE,NEW", f"BUCOPT,LANB,{BUCKLING_MODES},,,RANGE"]
            lines += [f"MXPAND,{BUCKLING_MODES}", *_solve(), "/POST1", reopen]
            lines += [*_modes(BUCKLING_MODES, "BUCKLE"), "*CFCLOS", "FINISH"]
        lines += [reopen, "*VWRITE", f"('END {job}')", "*CFCLOS", "/GOPR", "/CLEAR,NOSTART", ""]
        return "\n".join(lines)

    def _model(self, sized: SizedModel) -> Iterator[str]:
        linear = self.mesh.cells.shape[1] == 4
        yield "/PREP7"
        yield from ["ET,1,181", "KEYOPT,1,3,2"] if linear else ["ET,1,281"]
        yield from ["KEYOPT,1,8,2", f"ET,{MASS},21", "R,1" + f",{TOKEN}" * 6]
        rows, which = sections(sized)
        for i, (thickness, density, modulus, poisson) in enumerate(rows, start=1):
            yield f"MP,EX,{i},{modulus:.13g}"
            yield f"MP,PRXY,{i},{poisson:.13g}"
            yield f"MP,DENS,{i},{density:.13g}"
            yield from [f"SECTYPE,{i},SHELL", f"SECDATA,{thickness:.13g},{i},0,3", "SECOFFSET,MID"]
        yield from self._blocks(which + 1)
        yield from self._masses_and_springs(sized)
        yield from self._rods(sized, first=len(rows) + 1)
        yield from self._equations()
        yield "FINISH"

    def _masses_and_springs(self, sized: SizedModel) -> Iterator[str]:
        connections, numbers, own = self.connections, count(2), len(self.mesh.points)
        masses = np.zeros((connections.count, 6))
        masses[:own, :3] = connections.masses(sized)[:, None]
        masses[own:, STROKE] = connections.inertias
        # A node has freedoms only if it belongs to an element.
        masses[np.setdiff1d(np.arange(own), self.mesh.cells - 1)] += TOKEN
        yield f"TYPE,{MASS}"
        for node in (np.flatnonzero(masses.any(axis=1)) + 1).tolist():
            yield from [*_constants(next(numbers), masses[node - 1]), f"E,{node}"]
            if node > own:
                yield from (f"D,{node},{name},0" for name in np.delete(FREEDOMS, STROKE))
        if len(connections.inertias):
            ground = self.pilot + 1
            yield from [f"ET,{SPRING},14", f"KEYOPT,{SPRING},2,{STROKE + 1}", f"TYPE,{SPRING}"]
            for node, stiffness in enumerate(connections.stiffnesses(sized), start=own + 1):
                yield from [*_constants(next(numbers), [stiffness or TOKEN]), f"E,{node},{ground}"]
            yield f"D,{ground},ALL,0"

    def _rods(self, sized: SizedModel, first: int) -> Iterator[str]:
        """They give each beam its stretch and its geometric stiffness."""
        beams, rods = sized.model.beams, self.connections.rods()
        yield from [f"ET,{ROD},180", f"TYPE,{ROD}"] if len(beams) else []
        for i, section in enumerate(beams.sections, start=first):
            own = beams.section == i - first
            yield from [f"MP,EX,{i},{section.material.modulus:.13g}", f"MAT,{i}"]
            yield from [f"SECTYPE,{i},LINK", f"SECDATA,{sized.areas[own][0]:.13g}", f"SECNUM,{i}"]
            yield from (f"E,{start},{end}" for start, end in rods[own])

    def _blocks(self, section: Ints) -> Iterator[str]:
        added = len(self.connections.inertias) + 2
        points = np.vstack([self.mesh.points, np.tile(self.centre, (added, 1))])
        yield from [f"NBLOCK,6,SOLID,{len(points)},{len(points)}", "(3i9,6e21.13e3)"]
        for node, point in enumerate(points, start=1):
            yield f"{node:9}{0:9}{0:9}" + "".join(f"{x:21.13E}" for x in point)
        yield "N,UNBL,LOC,-1,"
        last = len(section) + 1
        yield from [f"EBLOCK,19,SOLID,{last},{last}", "(19i10)"]
        for element, (i, cell) in enumerate(zip(section, self.mesh.cells, strict=True), start=1):
            yield _integers([i, 1, 1, i, 0, 0, 0, 0, len(cell), 0, element, *cell])
        yield from [_integers([1, MASS, 1, 1, 0, 0, 0, 0, 1, 0, last, self.pilot]), _integers([-1])]
        for i, batch in enumerate(self.batches):
            yield from [f"CMBLOCK,APART{i},ELEM,{len(batch)}", "(8i10)"]
            yield from (_integers(list(batch[at : at + 8] + 1)) for at in range(0, len(batch), 8))

    def _equations(self) -> Iterator[str]:
        """Each holds for the motion relative to the pilot node, which so has the whole reaction."""
        rigid = np.zeros((6, self.connections.count, 6))
        rigid[:, : len(self.mesh.points), :3] = rigid_motions(self.mesh.points - self.centre)
        rigid[:, : len(self.mesh.points), 3:] = np.eye(6)[:, None, 3:]
        for number, (freedoms, factors) in enumerate(self.connections.equations(), start=1):
            terms = [(i // 6 + 1, i % 6, k) for i, k in zip(freedoms, factors, strict=True)]
            shares = rigid.reshape(6, -1)[:, freedoms] * factors
            carried = np.abs(shares.sum(axis=1)) > 1e-9 * np.abs(shares).sum(axis=1)
            terms += [(self.pilot, k, -shares[k].sum()) for k in np.flatnonzero(carried)]
            fields = [f"{node},{FREEDOMS[k]},{factor:.13g}" for node, k, factor in terms]
            for at in range(0, len(fields), 3):
                yield f"CE,{number},0," + ",".join(fields[at : at + 3])
        yield f"D,{self.pilot},ALL,0"

    def _arrays(self) -> Iterator[str]:
        nodes = self.connections.count
        yield from [f"*DIM,VALS,ARRAY,{nodes},6", f"*DIM,CHOSEN,ARRAY,{nodes}"]
        yield from [f"*DIM,IDS,ARRAY,{nodes}", "*VFILL,IDS(1),RAMP,1,1"]

    def _static(self) -> Iterator[str]:
        yield from ["SET,LAST", "RSYS,0", *_table("MASS", ["WEIGHED"])]
        yield from (f"*GET,HELD{name},NODE,{self.pilot},RF,{name}" for name in LOADS)
        yield from _table("REACTION", [f"HELD{name}" for name in LOADS])
        yield from _shape("STATIC")
        for i in range(len(self.batches)):
            yield from [f"CMSEL,S,APART{i},ELEM", "NSLE,S,CORNER", "*VGET,CHOSEN(1),NODE,1,NSEL"]
            for face in ("BOT", "TOP"):
                yield f"SHELL,{face}"
                for column, name in enumerate(STRESSES, start=1):
                    yield from ["*VMASK,CHOSEN(1)", f"*VGET,VALS(1,{column}),NODE,1,S,{name}"]
                yield from [*_label(face), "*VMASK,CHOSEN(1)", *_write(["IDS(1)", *_columns(6)])]
        yield "ALLSEL,ALL"


def _constants(number: int, values: Iterable[float]) -> list[str]:
    return [f"R,{number}," + ",".join(f"{value:.13g}" for value in values), f"REAL,{number}"]


def _solve() -> list[str]:
    return ["/GOPR", "SOLVE", "/NOPR", "FINISH"]


def _modes(wanted: int, label: str) -> Iterator[str]:
    for mode in range(1, wanted + 1):
        yield from [f"*GET,FOUND,MODE,{mode},FREQ", *_table(f"{label}AT", ["FOUND"])]
        yield from [f"SET,1,{mode}", *_shape(label)]


def _shape(label: str) -> Iterator[str]:
    yield from (f"*VGET,VALS(1,{i}),NODE,1,U,{axis}" for i, axis in enumerate(AXES, start=1))
    yield from _table(label, _columns(3))


def _columns(wanted: int) -> list[str]:
    return [f"VALS(1,{column})" for column in range(1, wanted + 1)]


def _table(label: str, values: list[str]) -> list[str]:
    return [*_label(label), *_write(values)]


def _label(label: str) -> list[str]:
    return ["*VWRITE", f"('{label}')"]


def _write(values: list[str]) -> list[str]:
    return ["*VWRITE," + ",".join(values), f"({len(values)}E18.9E3)"]


def _integers(fields: list[int]) -> str:
    return "".join(f"{field:10}" for field in fields)
