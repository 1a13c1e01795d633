"""The wing on CalculiX, with S8R elements."""

import re
from collections.abc import Iterator
from functools import cached_property
from io import StringIO
from pathlib import Path

import numpy as np

from aeroloop import Floats, InputError, SolveError, run_program

from .model.export import ExportedMesh, sections
from .model.wing import FREQUENCIES, KG_PER_TONNE, CaseResult, Design, Results
from .quads import STRESS_POINTS, lagrange
from .settings import Calculix
from .solver import WingSolver

JOB = "wing"
# ccx finds the buckling factors nearest above 1 and silently skips those far below it. So the load
# is scaled down until the lowest factor found is so high that none can hide below 1.
LOAD_SCALES = (1e-3, 1e-6, 1e-9)
TRUSTED_FACTOR = 30
BUCKLING_MODES = 3
# The accuracy applies to factor / (factor - 1), so it must be tight for a factor in the thousands.
BUCKLING_ACCURACY = 1e-8
# With more threads, SPOOLES gives eigenvalues that change from run to run.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "NUMBER_OF_CPUS"]
    + [f"CCX_NPROC_{stage}" for stage in ("EQUATION_SOLVER", "STIFFNESS", "RESULTS")],
    "1",
)
# Where xx, yy, zz, xy, xz and yz stand in a tensor.
TENSOR = [[0, 3, 4], [3, 1, 5], [4, 5, 2]]


class CalculixSolver(WingSolver):
    def __init__(self, settings: Calculix) -> None:
        if settings.mesh.order != 2:
            raise InputError("calculix: its linear shells are far too stiff. Use mesh.order = 2.")
        super().__init__(settings)
        self.settings = settings

    @cached_property
    def mesh(self) -> ExportedMesh:
        return ExportedMesh(self.model)

    def analyse(self, design: Design, folder: Path) -> Results:
        for scale in LOAD_SCALES:
            deck = "\n".join([*self._model(design), *self._steps(design, scale), ""])
            (folder / f"{JOB}.inp").write_text(deck, encoding="ascii")
            results = self._read(self._run(folder), scale, folder)
            if all(case.load_factor / scale > TRUSTED_FACTOR for case in results.cases):
                return results
        raise SolveError("the wing buckles under a billionth of its load: it is nearly singular.")

    def _model(self, design: Design) -> Iterator[str]:
        mesh, material = self.mesh, self.wing.material
        yield "*NODE,NSET=NALL"
        yield from (_card(node, *point) for node, point in enumerate(mesh.points, start=1))
        yield "*ELEMENT,TYPE=S8R,ELSET=EALL"
        yield from (_card(element, *cell) for element, cell in enumerate(mesh.cells, start=1))
        pairs, which = sections(design)
        for i, (thickness, density) in enumerate(pairs):
            yield f"*ELSET,ELSET=S{i}"
            yield from map(_card, np.flatnonzero(which == i) + 1)
            yield f"*MATERIAL,NAME=M{i}\n*ELASTIC\n{_card(material.modulus, material.poisson)}"
            yield f"*DENSITY\n{_card(density)}"
            yield f"*SHELL SECTION,ELSET=S{i},MATERIAL=M{i}\n{_card(thickness)}"
        for terms, _ in mesh.equations():
            yield f"*EQUATION\n{len(terms)}"
            yield from (_card(*term) for term in terms)

    def _steps(self, design: Design, scale: float) -> Iterator[str]:
        """A request for output lasts through all later steps, so stresses come last."""
        yield f"*STEP\n*FREQUENCY\n{FREQUENCIES}\n*NODE PRINT,NSET=NALL\nU\n*END STEP"
        for forces in design.forces:
            yield f"*STEP\n*BUCKLE\n{_card(BUCKLING_MODES, BUCKLING_ACCURACY)}\n*CLOAD,OP=NEW"
            yield from (_card(*force) for force in self.mesh.forces(scale * forces))
            yield "*END STEP"
        for forces in design.forces:
            yield "*STEP\n*STATIC\n*CLOAD,OP=NEW"
            yield from (_card(*force) for force in self.mesh.forces(forces))
            yield "*EL PRINT,ELSET=EALL,GLOBAL=YES\nS\n*EL PRINT,ELSET=EALL,TOTALS=ONLY\nEMAS"
            yield "*END STEP"

    def _run(self, folder: Path) -> str:
        log, listing = folder / f"{JOB}.log", folder / f"{JOB}.dat"
        listing.unlink(missing_ok=True)
        command = [self.settings.executable, "-i", JOB]
        status = run_program(command, log, self.settings.timeout, ONE_THREAD)
        text = log.read_text(encoding="latin-1")
        # ccx can end with status 0 after an error.
        if error := re.search(r"\*ERROR.*(\n {3,}\S.*)*", text):
            raise SolveError(f"CalculiX: {' '.join(error[0].split())}. See {log}.")
        if status or "Job finished" not in text or not listing.exists():
            raise SolveError(f"CalculiX stopped early, with status {status}. See {log}.")
        return listing.read_text(encoding="latin-1")

    def _read(self, listing: str, scale: float, folder: Path) -> Results:
        count = len(self.wing.cases)
        try:
            (modal,) = _tables(listing, "E I G E N V A L U E   O U T P U T")
            factors = [table[:, 1] for table in _tables(listing, "F A C T O R   O U T P U T")]
            shapes = [self.mesh.motion(table[:, 1:]) for table in _tables(listing, "displacements")]
            stresses = [self._at_faces(table[:, 2:]) for table in _tables(listing, " stresses")]
            mass = _tables(listing, "total mass for set")[0].item()
            buckles = np.reshape(shapes[FREQUENCIES:-count], (count, BUCKLING_MODES, -1, 3))
            found = list(zip(shapes[-count:], stresses, factors, buckles, strict=True))
        except (ValueError, IndexError):
            raise SolveError(f"CalculiX left incomplete results in {folder / JOB}.dat.") from None
        if modal[0, 1] <= 0:
            raise SolveError("CalculiX finds the model singular: a part is loose, or far too thin.")
        cases = []
        for displacement, stress, multiples, modes in found:
            lowest = np.where(multiples > 0, multiples, np.inf).argmin()
            if multiples[lowest] <= 0:
                raise SolveError("CalculiX finds no positive buckling factor.")
            cases.append(CaseResult(displacement, stress, scale * multiples[lowest], modes[lowest]))
        return Results(mass * KG_PER_TONNE, modal[:, 3], np.stack(shapes[:FREQUENCIES]), cases)

    def _at_faces(self, components: Floats) -> Floats:
        """ccx prints stress in two layers of Gauss points, which lie inside the faces."""
        layers = components.reshape(len(self.mesh.cells), 2, 4, 6).swapaxes(1, 2)
        faces = lagrange(STRESS_POINTS, np.array([-1.0, 1.0])) @ layers
        return self.mesh.in_frames(faces[..., TENSOR])


def _card(*fields: float) -> str:
    """ccx reads only 20 characters of a field."""
    return ",".join(f"{field:.13g}" for field in fields)


def _tables(listing: str, heading: str) -> list[Floats]:
    """The first block of numbers under each line that holds `heading`."""
    tables = []
    for found in re.finditer(re.escape(heading) + r".*\n", listing):
        rows = re.compile(r"(?:^ +[-0-9].*\n)+", re.MULTILINE).search(listing, found.end())
        # Fortran drops the E from an exponent of three digits; the L marks a shell's axes.
        text = re.sub(r"(?<=\d)(?=[-+]\d{3})", "E", rows[0] if rows else "")
        text = re.sub(r" +[_A-Za-z].*", "", text)
        tables.append(np.loadtxt(StringIO(text), ndmin=2))
    return tables
