"""Executes the few APDL commands of our deck, as MAPDL's reference describes them."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
from mapdl_archive import Archive
from scipy import sparse

from aeroloop.data.fittings import Beams, BeamSection, Link, Material
from aeroloop.data.quads import STRESS_POINTS, Quads, between, unit
from aeroloop.data.shell_model import LoadCase
from aeroloop_adapters.shell.analysis import Analysis
from aeroloop_adapters.shell.structure import Discretisation
from benchmarks.wing_shells import bare_model

FREEDOMS = ["UX", "UY", "UZ", "ROTX", "ROTY", "ROTZ"]
FORCES = ["FX", "FY", "FZ", "MX", "MY", "MZ"]
WITHOUT_EFFECT = {
    *("FINISH", "/NOPR", "/GOPR", "/GRAPHICS", "/PREP7", "/SOLU", "/POST1", "*CFCLOS"),
    *("SECOFFSET", "MODOPT", "MXPAND", "PSTRES", "IRLF", "BUCOPT"),
    *("RSYS", "ALLSEL"),
}


def commands(text):
    """Each command's fields, with the format line of a *VWRITE as its last. Blocks are left out."""
    lines = iter(text.splitlines())
    for line in lines:
        fields = re.split(r",(?![^(]*\))", line)
        if fields[0] == "*VWRITE":
            yield [*fields, next(lines)]
        elif not re.match(r"[ (]|[NE]BLOCK|CMBLOCK|N,UNBL", line):
            yield fields


def resultant(points, loads):
    moments = np.cross(points, loads[:, :3]) + loads[:, 3:]
    return np.append(loads[:, :3].sum(axis=0), moments.sum(axis=0))


class Interpreter:
    """`multipliers` and `scaled` let a test falsify what it reports.

    `job` is the job name that MAPDL was started with.
    """

    def __init__(self, folder, job="file"):
        self.folder, self.listing = folder, []
        self.job = self.first_job = job
        self.values, self.materials, self.sections = {}, defaultdict(dict), {}
        self.types, self.options, self.constants, self.held = {}, {}, {}, set()
        self.masses, self.springs, self.rods = defaultdict(lambda: np.zeros(6)), [], []
        self.equations, self.mask = defaultdict(list), None
        self.multipliers = lambda lowest: lowest * np.linspace(1, 1.7, 8)
        self.scaled = defaultdict(lambda: 1)

    def run(self, deck):
        self.archive = Archive(str(deck), parse_vtk=False)
        # The last two nodes are the pilot and the ground.
        self.forces = np.zeros((len(self.archive.nnum) - 2, 6))
        for name, *fields in commands(deck.read_text()):
            if name not in WITHOUT_EFFECT:
                getattr(self, "do_" + name.lstrip("*/").lower())(*fields)
        return "\n".join(self.listing) + "\n"

    def do_clear(self, read=""):
        self.job = self.first_job

    def do_filname(self, job, key=""):
        self.job = job
        if key.upper() in ("1", "ON"):
            self.first_job = job

    def do_mp(self, label, material, value):
        self.materials[int(material)][label] = float(value)

    def do_et(self, number, kind):
        self.types[number] = kind

    def do_keyopt(self, number, option, value):
        self.options[self.types[number], option] = int(value)

    def do_type(self, number):
        self.type = self.types[number]

    def do_r(self, number, *values):
        self.constants[number] = np.array(values, float)

    def do_real(self, number):
        self.real = self.constants[number]

    def do_mat(self, number):
        self.material = self.materials[int(number)]

    def do_secnum(self, number):
        self.section = int(number)

    def do_e(self, *numbers):
        nodes = [int(number) - 1 for number in numbers]
        if self.type == "21":
            self.masses[nodes[0]] += self.real
        elif self.type == "14":
            self.springs.append((*nodes, self.options["14", "2"] - 1, self.real.item()))
        else:
            assert self.type == "180"
            self.rods.append((nodes, self.sections[self.section][0], self.material["EX"]))

    def do_d(self, node, label, value):
        freedoms = range(6) if label == "ALL" else [FREEDOMS.index(label)]
        self.held |= {(int(node) - 1, freedom) for freedom in freedoms}

    def do_sectype(self, section, kind):
        self.section = int(section)

    def do_secdata(self, size, material=0, angle=0, points=3):
        self.sections[self.section] = float(size), self.materials[int(material)]

    def do_ce(self, number, constant, *terms):
        for node, label, factor in zip(terms[::3], terms[1::3], terms[2::3], strict=True):
            self.equations[number].append((int(node) - 1, FREEDOMS.index(label), float(factor)))

    def do_fdele(self, nodes, label):
        self.forces[:] = 0

    def do_f(self, node, label, value):
        self.forces[int(node) - 1, FORCES.index(label)] = float(value)

    def do_antype(self, kind, status):
        self.kind = kind

    def do_solve(self):
        for extension in ("rst", "full", "esav", "mode"):
            (self.folder / f"{self.job}.{extension}").write_text("the wing's")
        if self.kind == "MODAL":
            found = self._analyse(None, 4)
            self._found("  MODE    FREQUENCY (HERTZ)", found.frequencies, found.modes)
        elif self.kind == "STATIC":
            self.found = self._analyse(self.forces, 0)
            self.shapes = self.found.displacements
        else:
            factors = self.multipliers(self.found.load_factors[0])
            self._found(
                "  SHAPE NUMBER   LOAD MULTIPLIER", factors, [self.found.buckling[0].shapes[0]] * 8
            )

    def do_set(self, step, substep=1):
        self.shape = self.shapes[int(substep) - 1]

    def do_cmsel(self, how, name, entity):
        self.elements = self.archive.element_components[name] - 1

    def do_nsle(self, how, which):
        self.selected = np.isin(np.arange(len(self.forces)), self.corners[self.elements])

    def do_shell(self, face):
        self.face = ["BOT", "TOP"].index(face)

    def do_dim(self, name, kind, rows, columns=1):
        self.values[name] = np.zeros((int(rows), int(columns)))

    def do_vfill(self, target, how, start, step):
        self._column(target)[:] = float(start) + float(step) * np.arange(len(self._column(target)))

    def do_vmask(self, mask):
        self.mask = self._column(mask) > 0

    def do_get(self, name, entity, number, item, component=None):
        if entity == "MODE":
            value = self.eigenvalues[int(number) - 1]
        elif item == "MTOT":
            value = (self.density * self.thickness) @ self.quads.areas.sum(axis=1)
            value += sum(masses[0] for masses in self.masses.values())
        else:
            assert (int(number) - 1, item) == (len(self.forces), "RF")
            value = self._reaction()[FORCES.index(component)]
        self.values[name] = np.array([[value * self.scaled[item]]])

    def do_vget(self, target, entity, first, item, component=None):
        if item == "NSEL":
            values = np.where(self.selected, 1, -1)
        elif item == "U":
            values = self.shape[: len(self.forces), "XYZ".index(component)]
        else:
            values = self._nodal_stress("XYZ".index(component[0]), "XYZ".index(component[-1]))
        rows = self._masked()
        self._column(target)[rows] = values[rows]

    def do_cfopen(self, name, extension, unused="", append=""):
        self.file = self.folder / f"{name}.{extension}"
        if not append:
            self.file.write_text("")

    def do_vwrite(self, *fields):
        *names, layout = fields
        with self.file.open("a") as file:
            if not names:
                print(layout[2:-2], file=file)
                return
            assert layout == f"({len(names)}E18.9E3)"
            table = np.column_stack([self._column(name) for name in names])
            np.savetxt(file, table[self._masked()], "%18.9E", delimiter="")

    def _masked(self):
        rows, self.mask = slice(None) if self.mask is None else self.mask, None
        return rows

    def _column(self, name):
        name, _, column = re.fullmatch(r"(\w+)(\(1,?(\d*)\))?", name).groups()
        return self.values[name][:, int(column or 1) - 1]

    def _found(self, heading, eigenvalues, shapes):
        self.eigenvalues, self.shapes = eigenvalues, shapes
        self.listing += [heading, "", *(f"{i:5} {v:20.10G}" for i, v in enumerate(eigenvalues, 1))]

    def _mesh(self):
        shells = np.array([row for row in self.archive.elem if row[1] == 1])
        points, nodes = self.archive.nodes[:-2], shells[:, 10:] - 1
        self.corners = nodes[:, [0, 1, 3, 2]]
        cells = self.corners
        if nodes.shape[1] == 8:
            centres = np.repeat([-0.25, 0.5], 4) @ points[nodes]
            nodes = np.column_stack([nodes, len(points) + np.arange(len(nodes))])
            points, cells = np.vstack([points, centres]), nodes[:, [0, 4, 1, 7, 8, 5, 3, 6, 2]]
        self.quads = Quads(points, cells)
        sections = [self.sections[section] for section in shells[:, 3]]
        self.thickness = np.array([thickness for thickness, _ in sections])
        self.density = np.array([material["DENS"] for _, material in sections])
        return [(m["EX"], m["PRXY"], m["DENS"]) for _, m in sections]

    def _constraints(self):
        """The freedoms that are held, the other equations, and the nodes that lead those."""
        points, pilot = self.quads.points, len(self.forces)
        assert {(pilot, freedom) for freedom in range(6)} <= self.held
        strokes = [spring[0] for spring in self.springs]
        self.terms, self.pilot_terms = np.zeros((2, len(self.equations), 6))
        fixed, rows = np.zeros((len(points), 6), bool), []
        for node, freedom in self.held:
            fixed[min(node, pilot - 1), freedom] |= node < pilot
        leaders = {terms[0][:2] for terms in self.equations.values()}
        assert len(leaders) == len(self.equations)
        assert not leaders & self.held
        for i, terms in enumerate(self.equations.values()):
            assert not {term[:2] for term in terms[1:]} & leaders
            row = np.zeros((len(points), 6))
            for node, freedom, factor in terms:
                (self.pilot_terms[i] if node == pilot else row[node])[freedom] = factor
            if np.count_nonzero(row) == 1:
                fixed |= row != 0
            else:
                rows.append(sparse.csr_array(row.reshape(1, -1)))
            row[strokes] = 0
            self.terms[i] = resultant(points, row)
        equations = sparse.vstack([sparse.csr_array((0, fixed.size)), *rows], format="csr")
        return fixed, equations, {node for node, _ in leaders}

    def _beams(self):
        ends = np.array([nodes for nodes, *_ in self.rods], int).reshape(-1, 2)
        along = unit(np.diff(self.quads.points[ends], axis=1))
        axes = np.concatenate([along, np.linalg.svd(along)[2][:, 1:]], axis=1)
        sections = [
            BeamSection("", Material(modulus, 0, 0), {}, area) for _, area, modulus in self.rods
        ]
        return Beams(ends, axes, np.arange(len(ends)), sections)

    def _analyse(self, loads, modes):
        materials = self._mesh()
        fixed, equations, followers = self._constraints()
        masses, springs, nodal = np.zeros((3, *fixed.shape))
        for node, own in self.masses.items():
            masses[node] = own
        for node, ground, freedom, stiffness in self.springs:
            assert (ground, freedom) in self.held
            springs[node, freedom] += stiffness
        nodal[: len(self.forces)] = 0 if loads is None else loads
        model = replace(
            bare_model(self.quads, self.thickness, materials, fixed, None),
            cases={} if loads is None else {"": LoadCase(nodal[:, :3], np.zeros(3), nodal[:, 3:])},
            beams=self._beams(),
            links=[Link(node, [], [], []) for node in followers],
        )
        vars(model).update(
            equations=equations,
            spring_stiffness=sparse.diags_array(springs.ravel(), format="csr"),
            body_masses=sparse.diags_array(masses.ravel(), format="csr"),
        )
        if not self.springs and not equations[:, np.arange(fixed.size) % 6 > 2].nnz:
            # The long equations of interpolating supports solve far sooner with multipliers.
            ties = equations.toarray().reshape(equations.shape[0] // 6, 6, *fixed.shape)[..., :3]
            vars(model).update(ties=ties, equations=equations[:0])
        return Analysis(Discretisation(model), model.sized({})).solve(modes)

    def _reaction(self):
        """What the equations pass to the pilot node when they balance the loads."""
        loads = resultant(self.archive.nodes[:-2], self.forces)
        return np.linalg.lstsq(self.terms.T, loads)[0] @ self.pilot_terms

    def _nodal_stress(self, i, j):
        """Extrapolated to the corners, and averaged over the selected elements at each node."""
        frames = self.quads[self.elements].frames(STRESS_POINTS, STRESS_POINTS)
        local = self.found.stresses[0][self.elements, :, self.face][..., [[0, 2], [2, 1]]]
        outwards = between((STRESS_POINTS, STRESS_POINTS), (-1.0, 1.0), (-1.0, 1.0))
        values = (frames.mT @ local @ frames)[..., i, j] @ outwards.T
        nodes, count = self.corners[self.elements].ravel(), len(self.forces)
        sharing = np.bincount(nodes, minlength=count).clip(1)
        return np.bincount(nodes, values.ravel(), count) / sharing
