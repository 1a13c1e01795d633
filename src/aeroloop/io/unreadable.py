"""Says what a file is that no reader takes, and what to export instead."""

import re
from pathlib import Path

import h5py

from .reading import opening

HDF5 = b"\x89HDF"
WALL = "Export the wall as CGNS, EnSight, Tecplot, or a table of x, y, z and cp."
SHAPES = "Export the modes as a universal file, or as a table of node, x, y, z, ux, uy, uz."

ARCHIVE = "an archive", "Unpack it first."
ARRAYS = "bare NumPy data", "Write a run file with `aeroloop.write_run`."

# No reader of aeroloop's own takes these, whatever their suffix promises.
FOREIGN = {
    rb"version https://git-lfs": ("a Git LFS pointer", "Run `git lfs pull`."),
    rb"(?i)\s*<(!doctype )?html": ("a web page", "Download the file itself."),
    rb"\x93NUMPY|PK(?s:.{28})[\w.]+\.npy": ARRAYS,
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!": ARCHIVE,
    rb"MATLAB \d.* MAT-file": ("a MATLAB file", "Save the arrays of a run file with h5write."),
    rb"%PDF|\x89PNG|\xff\xd8\xff": ("a document or a picture", "Give the data behind it."),
    rb"(?s).*\bFoamFile\s*\{": ("one file of an OpenFOAM case", "Give the case's folder."),
}
BY_CONTENTS = {
    **FOREIGN,
    rb"PK\x03\x04": ARCHIVE,
    rb'\s*\(title "': ("a Fluent plot, whose points have one coordinate", WALL),
    rb'\s*\((\d+ "|\(\S+ (point|line|mesh) )': ("a Fluent case, data or profile file", WALL),
}
BY_SUFFIX = {
    ".cas.h5": ("a Fluent case", WALL),
    ".dat.h5": ("Fluent's data of a whole flow field", WALL),
    ".sim": ("a STAR-CCM+ simulation", WALL),
    ".cdb": ("an ANSYS model without results", SHAPES),
    ".rst": ("a file named as an ANSYS result file, with other contents", SHAPES),
    ".odb": ("an Abaqus result database", SHAPES),
    ".xdb": ("a Nastran XDB database", "Run with PARAM,POST,-1 and give the OP2 or F06 file."),
    ".cfg": ("a configuration file", "Give the surface files that the solver wrote."),
}


def is_foreign(path: Path) -> bool:
    start = opening(path, 2048)
    return any(re.match(sign, start) for sign in FOREIGN)


def unrecognised(path: Path) -> str:
    if not path.is_file():
        return f"{path} holds no surface output that aeroloop knows. Name the files themselves."
    start = opening(path, 2048)
    known = [what for sign, what in BY_CONTENTS.items() if re.match(sign, start)]
    known += [what for suffix, what in BY_SUFFIX.items() if path.name.lower().endswith(suffix)]
    if known:
        return f"{path} is {known[0][0]}, which aeroloop does not read. {known[0][1]}"
    what = "is in no format that aeroloop knows"
    if start.startswith(HDF5):
        with h5py.File(path, "r", locking=False) as file:
            held = ", ".join(list(file)[:8]) or "nothing"
        what = f"is an HDF5 file of unknown layout, holding {held}"
    return (
        f"{path} {what}. Export surfaces as TAU NetCDF, VTU, CGNS, EnSight or Tecplot; modes as "
        "F06, OP2, RST, FRD or UFF; and anything as a table in CSV or xlsx."
    )
