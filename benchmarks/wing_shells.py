"""The shell elements against published values. The tests assert the same cases."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from aeroloop.data.quads import STRESS_POINTS, Quads, between
from aeroloop.data.shell_model import LoadCase, Material, Part, ShellModel, Support
from aeroloop_adapters.shell.analysis import Analysis
from aeroloop_adapters.shell.structure import Discretisation

X, Y, Z, RX, RY, RZ = range(6)
ALL = list(range(6))
SYMMETRY = {X: [X, RY, RZ], Y: [Y, RX, RZ], Z: [Z, RX, RY]}


def bare_model(quads, thickness, materials, fixed, forces=None, **more):
    """A model with no variables, from each element's thickness and material."""
    walls, part = np.unique(np.column_stack([thickness, materials]), axis=0, return_inverse=True)
    given = {
        "name": "shell",
        "parts": [Part(f"wall {n}", Material(*w[1:]), {}, w[0]) for n, w in enumerate(walls)],
        "part": part,
        "baseline": {},
        "limits": (0, np.inf),
        "spread_masses": np.zeros(len(quads)),
        "point_masses": np.zeros(len(quads.points)),
        "supports": [Support(np.flatnonzero(fixed[:, k]), freedoms=[k]) for k in ALL],
        "cases": {"load": LoadCase(forces, np.zeros(3))} if np.any(forces) else {},
        "patches": sparse.kron(sparse.eye_array(len(quads)), np.full((1, 4), 0.25), "csr"),
        "panel_length": 1,
        "locate": "element {}".format,
    }
    return ShellModel(quads=quads, **given | more)


class Shell:
    """A surface given as a map from the unit square, with supports and loads added in place."""

    def __init__(self, surface, counts, thickness, modulus, poisson, density=1.0, order=2):
        nodes = [np.linspace(0, 1, 2 * count + 1) for count in counts]
        self.u, self.v = (grid.ravel() for grid in np.meshgrid(*nodes))
        points = np.column_stack(np.broadcast_arrays(*surface(self.u, self.v))).astype(float)
        points, first, number = np.unique(
            points.round(11), axis=0, return_index=True, return_inverse=True
        )
        self.u, self.v = self.u[first], self.v[first]
        grid = number.reshape(len(nodes[1]), len(nodes[0]))
        windows = np.lib.stride_tricks.sliding_window_view(grid, (order + 1, order + 1))
        self.quads = Quads(points, windows[::order, ::order].reshape(-1, (order + 1) ** 2))
        self.thickness = np.full(len(self.quads), float(thickness))
        self.material = Material(modulus, poisson, density)
        self.fixed = np.zeros((len(points), 6), bool)
        self.forces = np.zeros_like(points)

    def at(self, u=None, v=None):
        """The nodes on a line, or at a point."""
        wanted = [np.isclose(a, b) for a, b in ((self.u, u), (self.v, v)) if b is not None]
        return np.flatnonzero(np.all(wanted, axis=0) if wanted else self.u > -1)

    def edges(self):
        return np.concatenate([self.at(u=0), self.at(u=1), self.at(v=0), self.at(v=1)])

    def fix(self, nodes, freedoms):
        self.fixed[np.ix_(nodes, freedoms)] = True

    def load_line(self, nodes, force):
        """Spread a force evenly over a straight line of nodes."""
        nodes = nodes[np.lexsort([self.u[nodes], self.v[nodes]])]
        weights = np.full(len(nodes), 2.0)
        weights[1::2], weights[[0, -1]] = 2 * self.quads.order, 1
        self.forces[nodes] += np.outer(weights / weights.sum(), force)

    def load_area(self, traction):
        self.forces += np.outer(self.quads.gather(self.quads.areas), traction)

    def model(self, **more):
        materials = np.tile(self.material, (len(self.quads), 1))
        return bare_model(self.quads, self.thickness, materials, self.fixed, self.forces, **more)

    def assembly(self):
        return Discretisation(self.model()).assembly

    def solve(self, modes=0, buckling=False):
        model = self.model()
        return Analysis(Discretisation(model), model.sized({})).solve(modes, buckling)

    def moves(self, u, v):
        return self.solve().displacements[0][self.at(u, v)[0]]

    def stress(self, u, v):
        """(2 faces, 3) at a node, as the mean over the elements that meet there."""
        knots = self.quads.knots
        spread = between((STRESS_POINTS, STRESS_POINTS), knots, knots)
        nodal = np.einsum("np,epfc->enfc", spread, self.solve().stresses[0])
        return nodal[self.quads.cells == self.at(u, v)[0]].mean(axis=0)

    def load_factor(self):
        return self.solve(buckling=True).load_factors[0]

    def matrix(self, assembly):
        lower = assembly.pattern.lower(assembly.stiffness(self.thickness))
        return lower + sparse.triu(lower.T, 1)

    def free_frequencies(self, count):
        """Of a shell that is not held, which the solver itself refuses."""
        structure = Discretisation(self.model())
        assembly, masses = structure.assembly, structure.mass(structure.model.sized({}))
        start = np.random.default_rng(0).random(masses.shape[0])
        values = eigsh(self.matrix(assembly), count, masses, sigma=-10, v0=start)[0]
        return np.sqrt(np.abs(np.sort(values))) / (2 * np.pi)


@dataclass(frozen=True)
class Check:
    name: str
    found: float
    published: float
    tolerance: float = 0.02

    @property
    def error(self):
        return self.found / self.published - 1


def _disputed(name, found, published, calculix):
    """A published value that fine meshes do not converge to, in CalculiX 2.20 (S8R) either."""
    yield Check(name, found, published, tolerance=np.inf)
    yield Check(f"{name}, against CalculiX", found, calculix, tolerance=0.005)


def plate(a, b, skew=0.0):
    return lambda u, v: (a * u + b * v * np.sin(skew), b * v * np.cos(skew), 0)


def cylinder(radius, length, angle):
    """Along x, from the crown at v = 0 towards y."""
    return lambda u, v: (length * u, radius * np.sin(angle * v), radius * np.cos(angle * v))


def folded(length, corners):
    """A prism along x, with an equal share of v for each wall."""
    y, z = np.transpose(corners)
    walls = np.linspace(0, 1, len(corners))
    return lambda u, v: (length * u, np.interp(v, walls, y), np.interp(v, walls, z))


def scordelis_lo_roof(order):
    shell = Shell(cylinder(25, 25, np.radians(40)), (12, 12), 0.25, 4.32e8, 0, order=order)
    shell.fix(shell.at(u=0), SYMMETRY[X])
    shell.fix(shell.at(v=0), SYMMETRY[Y])
    shell.fix(shell.at(u=1), [Y, Z])
    shell.load_area([0, 0, -90])
    _, sideways, down = -shell.moves(0, 1)
    yield Check("Scordelis-Lo roof, deflection", down, 0.3024)
    yield Check("Scordelis-Lo roof, sideways", sideways, 0.1593)
    if order == 2:
        bottom, top = shell.stress(0, 1)[:, 0]
        yield from _disputed("Scordelis-Lo roof, top stress", top, 215570, calculix=237820)
        yield from _disputed("Scordelis-Lo roof, bottom stress", bottom, 340700, calculix=362140)


def pinched_hemisphere(order):
    def sphere(u, v):
        around, up = np.pi / 2 * u, np.radians(72) * v
        return 10 * np.cos(up) * np.cos(around), 10 * np.cos(up) * np.sin(around), 10 * np.sin(up)

    shell = Shell(sphere, (8, 8), 0.04, 6.825e7, 0.3, order=order)
    shell.fix(shell.at(u=0), SYMMETRY[Y])
    shell.fix(shell.at(u=1), SYMMETRY[X])
    shell.fix(shell.at(0.5, 0), [Z])
    shell.forces[shell.at(0, 0), X], shell.forces[shell.at(1, 0), Y] = 1, -1
    yield Check("Pinched hemisphere", shell.moves(0, 0)[X], 0.094)


def twisted_beam(order):
    def strip(u, v):
        across = 1.1 * (v - 0.5)
        return 12 * u, across * np.cos(np.pi / 2 * u), across * np.sin(np.pi / 2 * u)

    for name, axis, published in (("along", Z, 0.005424), ("across", Y, 0.001754)):
        shell = Shell(strip, (12, 2), 0.32, 29e6, 0.22, order=order)
        shell.fix(shell.at(u=0), ALL)
        shell.load_line(shell.at(u=1), np.eye(3)[axis])
        yield Check(f"Twisted beam, force {name} the tip", shell.moves(1, 0.5)[axis], published)


def pinched_cylinders(order):
    held = Shell(cylinder(300, 300, np.pi / 2), (24, 24), 3, 3e6, 0.3, order=order)
    held.fix(held.at(u=1), [Y, Z])
    free = Shell(cylinder(4.953, 5.175, np.pi / 2), (8, 8), 0.094, 10.5e6, 0.3125, order=order)
    cases = ("with diaphragms", held, 0.25, 1.8248e-5), ("with free ends (VM6)", free, 25, 0.1139)
    for name, shell, force, published in cases:
        shell.fix(shell.at(u=0), SYMMETRY[X])
        shell.fix(shell.at(v=0), SYMMETRY[Y])
        shell.fix(shell.at(v=1), SYMMETRY[Z])
        shell.forces[shell.at(0, 0), Z] = -force
        yield Check(f"Pinched cylinder {name}", -shell.moves(0, 0)[Z], published)


def z_section(order):
    corners = [(1, -1), (0, -1), (0, 1), (-1, 1)]
    shell = Shell(folded(10, corners), (16, 12), 0.1, 210e3, 0.3, order=order)
    shell.fix(shell.at(u=0), ALL)
    tip = shell.at(u=1)
    shell.load_line(tip[shell.v[tip] < 0.334], [0, 0.6, 0])
    shell.load_line(tip[shell.v[tip] > 0.666], [0, -0.6, 0])
    stress = shell.stress(0.25, 1)[:, 0].mean()
    yield from _disputed("Z-section (NAFEMS LE5)", stress, -108, calculix=-110.91)


def strip_under_pressure(order):
    shell = Shell(plate(45, 9), (16, 2), 0.375, 30e6, 0.3, order=order)
    shell.fix(shell.at(), [X, Y])
    shell.fix(np.append(shell.at(u=0), shell.at(u=1)), [Z])
    shell.load_area([0, 0, -10])
    yield Check("Strip under pressure (VM139)", shell.stress(0.5, 0.5)[0, 0], 108000)


def box_in_torsion(order):
    corners = [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]
    shell = Shell(folded(20, corners), (10, 8), 0.02, 2.6e6, 0.3, order=order)
    shell.fix(shell.at(u=0), ALL)
    # The shear flow of a unit torque is 1/8, along walls of length 2.
    tip, points = shell.at(u=1), shell.quads.points
    for axis, side, along in ((Z, -1, Y), (Y, 1, Z), (Z, 1, Y), (Y, -1, Z)):
        wall = tip[np.isclose(points[tip, axis], side)]
        shell.v[wall] = points[wall, along]
        shell.load_line(wall, np.eye(3)[along] * side * (1 if axis == Y else -1) / 4)
    corner = np.flatnonzero(np.isclose(points, [20, 1, 1]).all(axis=1))[0]
    twist = shell.solve().displacements[0][corner, Z]
    yield Check("Box in torsion (Bredt)", twist, 20 * 8 / (4 * 16 * 1e6 * 0.02))


def _nafems_plate(order, thickness=0.05, skew=0.0, count=12):
    shell = Shell(plate(10, 10, skew), (count, count), thickness, 200e9, 0.3, 8000, order)
    shell.fix(shell.at(), [X, Y])
    return shell


def _modes(name, found, published):
    for number, pair in enumerate(zip(found, published, strict=True), start=1):
        yield Check(f"{name}, mode {number}", *pair)


def free_plate(order):
    found = _nafems_plate(order).free_frequencies(9)[3:]
    yield from _modes("Free plate (FV12)", found, [1.622, 2.360, 2.922, 4.233, 4.233, 7.416])


def supported_plate(order):
    shell = _nafems_plate(order)
    shell.fix(np.append(shell.at(u=0), shell.at(u=1)), [Z, RX])
    shell.fix(np.append(shell.at(v=0), shell.at(v=1)), [Z, RY])
    published = [2.377, 5.942, 5.942, 9.507, 11.884, 11.884, 15.449, 15.449]
    yield from _modes("Simply supported plate", shell.solve(8).frequencies, published)


def clamped_rhombus(order):
    shell = _nafems_plate(order, skew=np.pi / 4, count=16)
    shell.fix(shell.edges(), ALL)
    published = [7.938, 12.835, 17.941, 19.133, 24.009, 27.922]
    yield from _modes("Clamped rhombus (FV15)", shell.solve(6).frequencies, published)


def cantilever_plates(order):
    shell = _nafems_plate(order)
    shell.fix(shell.at(u=0), ALL)
    published = [0.421, 1.029, 2.582, 3.306, 3.753, 6.555]
    yield from _modes("Cantilever plate (FV16)", shell.solve(6).frequencies, published)
    shell = Shell(plate(16, 4), (8, 2), 1, 30e6, 0, 728e-6, order)
    shell.fix(shell.at(u=0), ALL)
    yield Check("Cantilever strip (VM66)", shell.solve(1).frequencies[0], 128.09)


def thick_plate(order):
    """The published values are those of edges that keep their slope, as here."""
    shell = Shell(plate(10, 10), (12, 12), 1, 200e9, 0.3, 8000, order)
    shell.fix(np.append(shell.at(u=0), shell.at(u=1)), [Z, RX])
    shell.fix(np.append(shell.at(v=0), shell.at(v=1)), [Z, RY])
    published = [45.897, 109.44, 109.44, 167.89, 193.59, 206.19, 206.19]
    yield from _modes("Thick plate (FV52)", shell.free_frequencies(10)[3:], published)


def _buckling_plate(order, length):
    """Of unit width, and so thin that a unit edge load has the factor k."""
    thickness = 0.002
    modulus = 12 * (1 - 0.3**2) / (np.pi**2 * thickness**3)
    shell = Shell(plate(length, 1), (round(8 * length), 8), thickness, modulus, 0.3, order=order)
    shell.fix(shell.edges(), [Z])
    shell.fix(shell.at(0, 0), [X, Y])
    shell.fix(shell.at(1, 0), [Y])
    return shell


def compressed_plates(order):
    for length, k in ((1, 4), (1.5, (2 / 1.5 + 1.5 / 2) ** 2), (3, 4)):
        shell = _buckling_plate(order, length)
        shell.load_line(shell.at(u=0), [1, 0, 0])
        shell.load_line(shell.at(u=1), [-1, 0, 0])
        yield Check(f"Plate in compression, a/b = {length}", shell.load_factor(), k)


def sheared_plates(order):
    for length in (1, 2):
        shell = _buckling_plate(order, length)
        for side, sign in ((0, -1), (1, 1)):
            shell.load_line(shell.at(u=side), [0, sign, 0])
            shell.load_line(shell.at(v=side), [sign * length, 0, 0])
        yield Check(
            f"Plate in shear, a/b = {length}", shell.load_factor(), 5.35 + 4 / length**2, 0.04
        )


def slender_members(order):
    strip = Shell(plate(100, 5), (20, 2), 0.2, 1e4, 0, order=order)
    strip.fix(strip.at(u=0), ALL)
    strip.load_line(strip.at(u=1), [0, 1, 0])
    yield Check("Lateral-torsional buckling (3DNLG-4)", strip.load_factor(), 0.01892)
    column = Shell(plate(100, 0.5), (10, 1), 0.5, 30e6, 0, order=order)
    column.fix(column.at(u=0), ALL)
    column.load_line(column.at(u=1), [-1, 0, 0])
    yield Check("Column (VM127)", column.load_factor(), 38.553)


def square_tube(order):
    thickness, corners = 0.005, [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]
    modulus = 12 * (1 - 0.3**2) / (np.pi**2 * thickness**3)
    shell = Shell(folded(3, corners), (18, 24), thickness, modulus, 0.3, order=order)
    shell.fix(shell.at(u=0), [X])
    ends = np.append(shell.at(u=0), shell.at(u=1))
    shell.fix(ends, [Y, Z])
    tip = shell.at(u=1)
    areas = shell.quads.gather(shell.quads.areas)[tip]
    shell.forces[tip, X] = -4 * areas / areas.sum()
    yield Check("Square tube, local buckling", shell.load_factor(), 4)


CASES = [
    scordelis_lo_roof,
    pinched_hemisphere,
    twisted_beam,
    pinched_cylinders,
    z_section,
    strip_under_pressure,
    box_in_torsion,
    free_plate,
    supported_plate,
    clamped_rhombus,
    cantilever_plates,
    thick_plate,
    compressed_plates,
    sheared_plates,
    slender_members,
    square_tube,
]


def main():
    print("| Case | Published | MITC9 | Error | MITC4 on the same nodes |\n|---|---|---|---|---|")
    for case in CASES:
        linear = {check.name: f"{check.error:+.1%}" for check in case(1)}
        for check in case(2):
            numbers = f"{check.published:.5g} | {check.found:.5g} | {check.error:+.1%}"
            print(f"| {check.name} | {numbers} | {linear.get(check.name, '')} |")


if __name__ == "__main__":
    main()
