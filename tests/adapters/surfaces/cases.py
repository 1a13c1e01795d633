"""A small wing, written as TAU and Nastran would write it."""

import netCDF4
import numpy as np

from aeroloop import Surface

SPAN, CHORD, STEP = 1.2, 0.4, 0.002
PRESSURE, DENSITY, SPEED, MACH = 101325.0, 1.225, 270.0, 0.79
REFERENCE_TIME = CHORD / np.sqrt(PRESSURE / DENSITY)
HERTZ = (12.0, 45.0)

PARAMETERS = """\
 Boundary mapping -------------------: -
        Markers: 1
           Type: farfield
 block end
        Markers : 4, 13\t# both halves
           Type: viscous wall
           Name: WING
   Write surface data (0/1): 1
 block end
#       Markers: 1
   Boundary mapping filename: (thisfile)
   Modal boundary markers: 1
   Primary grid filename: /scratch/other/Mesh/wing.grid
   Output files prefix: /scratch/other/Outputs/wing.M0.79
   Grid scale: {scale}
    deformation at Tue Apr  7 11:55:50 2020
   Primary grid filename: /scratch/other/Mesh/wing.grid.def.3
"""


def wing(around=24, along=9):
    """A swept, tapered tube of quadrilaterals wound outward, with a bending and a twist mode."""
    eta, angle = np.meshgrid(
        np.linspace(0, 1, along), np.linspace(0, 2 * np.pi, around, endpoint=False), indexing="ij"
    )
    chord = CHORD * (1.2 - 0.5 * eta)
    x = 0.4 * eta + chord * (1 + np.cos(angle)) / 2
    points = np.stack([x, SPAN * eta, 0.05 * chord * np.sin(angle)], axis=-1).reshape(-1, 3)
    here = np.arange(len(points)).reshape(along, around)
    ahead = np.roll(here, -1, axis=1)
    cells = np.stack([here[:-1], here[1:], ahead[1:], ahead[:-1]], axis=-1).reshape(-1, 4)
    return Surface(points, cells, shapes(points))


def shapes(points):
    x, y, _ = points.T
    eta = y / SPAN
    lifts = np.array([eta**2, -eta * (x - 0.2 - 0.3 * eta)])
    return lifts[:, :, None] * [0, 0, 1]


def motion(steps):
    """Smooth and irregular, as a training signal is."""
    n = np.asarray(steps, float)[:, None]
    return [0.004, 0.01] * (np.sin(n * [0.21, 0.13]) + np.sin(n * [0.077, 0.31]) * np.cos(0.04 * n))


def pressure(points, step):
    now, before = motion([step, step - 2])
    x, y, z = points.T
    lift = 0.4 + (9 * now[1] - 25 * (now[0] - before[0])) * y
    return -np.sign(z) * lift * np.exp(-2 * (x - y / 3)) + 0.1 * np.sin(5 * x)


def point_ids(surface):
    """The wing's points lie scattered among those of the volume."""
    count = len(surface.points)
    return 4 + np.random.default_rng(1).permutation(2 * count)[:count]


def write_netcdf(path, variables, form="NETCDF3_64BIT_OFFSET", scales=(), **facts):
    path.parent.mkdir(parents=True, exist_ok=True)
    with netCDF4.Dataset(path, "w", format=form) as file:
        file.setncatts(facts)
        for name, (dimensions, values) in variables.items():
            for dimension, size in zip(dimensions, values.shape, strict=True):
                if dimension not in file.dimensions:
                    file.createDimension(dimension, size)
            file.createVariable(name, "i4" if values.dtype.kind == "i" else "f8", dimensions)
            if name in scales:
                file[name].scale_to_non_dimensional = scales[name]
        for name, (_, values) in variables.items():
            file[name][:] = values
    return path


def write_grid(path, surface, scale=1.0, form="NETCDF3_64BIT_OFFSET", volume=0):
    """The root half is triangles (marker 4), the rest quadrilaterals (13), both wound inward."""
    ids = point_ids(surface)
    points = np.random.default_rng(2).uniform(-9, 9, (2 * len(ids) + 4 + volume, 3))
    points[ids] = surface.points / scale
    root, tip = np.array_split(ids[surface.cells[:, ::-1]], 2)
    triangles = root[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)
    quadrilaterals = np.vstack([[0, 1, 2, 3], tip])
    markers = np.repeat([4, 1, 13], [len(triangles), 1, len(tip)])
    variables = {f"points_{a}c": (["no_of_points"], points[:, n]) for n, a in enumerate("xyz")}
    for kind, cells in {
        "surfacetriangle": triangles,
        "surfacequadrilateral": quadrilaterals,
    }.items():
        variables[f"points_of_{kind}s"] = [f"no_of_{kind}s", f"points_per_{kind}"], cells
    variables["boundarymarker_of_surfaces"] = ["no_of_surfaceelements"], markers
    return write_netcdf(path, variables, form, type="Primary Grid: Tau Format")


def write_solution(prefix, step, ids, suffix="", time_step=STEP, **fields):
    name = f"{prefix.name}.surface.pval.unsteady_i={step}_t={step * time_step:.3e}{suffix}"
    return write_netcdf(
        prefix.with_name(name),
        {key: (["no_of_points"], v) for key, v in {"global_id": ids, **fields}.items() if len(v)},
        scales={"pressure": 1 / PRESSURE, "density": 1 / DENSITY},
        type="pointdata",
        dimless_pointdata=0,
        actual_step=step,
        actual_time=step * time_step / REFERENCE_TIME,
        ref_time=REFERENCE_TIME,
        ref_length=CHORD,
        ref_velocity=SPEED,
        ref_mach=MACH,
    )


def write_case(folder, steps, scale=1.0):
    """A case folder after a run with deformation, copied from another computer."""
    surface = wing()
    write_grid(folder / "Mesh/wing.grid", surface, scale)
    write_grid(folder / "Mesh/wing.grid.def.3", Surface(surface.points + 1, surface.cells), scale)
    (folder / "wing.para").write_text(PARAMETERS.format(scale=scale))
    for step in steps:
        cp = pressure(surface.points, step)
        write_solution(folder / "Outputs/wing.M0.79", step, point_ids(surface), cp=cp)
    return folder


def write_motion(path, steps):
    rows = np.column_stack([np.asarray(steps) * STEP, motion(steps)])
    np.savetxt(path, rows, delimiter=",", header="time,q1,q2", comments="")
    return path


def write_modal_run(path):
    """A plate model in millimetres as an F06 and its deck. Mode 1 is rigid."""
    eta, share = (a.ravel() for a in np.meshgrid(np.linspace(0, 1, 13), np.linspace(0, 1, 5)))
    nodes = np.column_stack([0.4 * eta + CHORD * (1.2 - 0.5 * eta) * share, SPAN * eta, 0 * eta])
    cards = [f"GRID,{n},,{x:.4f},{y:.4f},{z:.1f}" for n, (x, y, z) in enumerate(1e3 * nodes, 101)]
    path.with_suffix(".bdf").write_text("\n".join(["SOL 103", "CEND", "BEGIN BULK", *cards, ""]))
    modes = np.concatenate([np.ones((1, *nodes.shape)), 1e3 * shapes(nodes)])
    path.write_text(f06((1e-5, *HERTZ), np.dstack([modes, 0 * modes]), first=101))
    return path


def f06(hertz, values, first=1, subcase=1):
    eigenvalues = (2 * np.pi * np.array(hertz)) ** 2
    page = f"1    WING{' ' * 60}MSC.NASTRAN   PAGE 1\n0{' ' * 100}SUBCASE {subcase}\n"
    text = f"{page}{' ' * 46}R E A L   E I G E N V A L U E S\n"
    for n, (f, value) in enumerate(zip(hertz, eigenvalues, strict=True), 1):
        text += f"{n:9}{n:10}" + "".join(f"{x:20.6E}" for x in (value, value**0.5, f, 2, 2 * value))
        text += "\n"
    for n, (f, value, shape) in enumerate(zip(hertz, eigenvalues, values, strict=True), 1):
        for row, numbers in enumerate(shape):
            if row % 50 == 0:
                text += f"{page}      EIGENVALUE = {value:13.6E}\n          CYCLES = {f:13.6E}"
                text += f"         R E A L   E I G E N V E C T O R   N O . {n:10}\n \n"
            text += f"{first + row:14}      G   " + "".join(f"{x:15.6E}" for x in numbers) + "\n"
    return text
