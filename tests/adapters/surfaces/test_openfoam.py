import numpy as np
import pytest

import aeroloop

SCALING = {"reference_pressure": 0, "dynamic_pressure": 100}
CORNERS = [(x, y, z) for z in (0, 1) for y in (0, 1) for x in (0, 1)]
FACES = [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)]
PATCHES = "2(body{type wall; nFaces 1; startFace 0;} outside{type patch; nFaces 5; startFace 1;})"


def write(path, kind, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    header = f"FoamFile\n{{version 2.0; format ascii; class {kind}; object {path.name};}}\n"
    path.write_text(header + body + "\n")


def listed(rows, size=""):
    return f"{len(rows)}(" + " ".join(f"{size}({' '.join(map(str, r))})" for r in rows) + ")"


@pytest.mark.parametrize("given", [".", "case.foam"])
def test_a_case_gives_its_walls_at_its_written_times(tmp_path, given):
    mesh = tmp_path / "constant/polyMesh"
    write(mesh / "points", "vectorField", listed(CORNERS))
    write(mesh / "faces", "faceList", listed(FACES, 4))
    write(mesh / "owner", "labelList", "6(0 0 0 0 0 0)")
    write(mesh / "neighbour", "labelList", "0()")
    write(mesh / "boundary", "polyBoundaryMesh", PATCHES)
    write(tmp_path / "system/controlDict", "dictionary", "deltaT 5e-05;")
    for time, p in {"0": 0, "5e-05": -50, "0.0001": -80}.items():
        write(
            tmp_path / time / "p",
            "volScalarField",
            f"dimensions [0 2 -2 0 0 0 0]; internalField uniform {p}; boundaryField "
            "{body{type zeroGradient;} outside{type fixedValue; value uniform 7;}}",
        )
    (tmp_path / "case.foam").touch()
    run = aeroloop.load(tmp_path / given, **SCALING)
    np.testing.assert_allclose(run.time, [5e-5, 1e-4])
    np.testing.assert_allclose(run.cp[:], [[-0.5] * 4, [-0.8] * 4])
    assert "over density" in aeroloop.inspect(tmp_path / given, **SCALING)["notes"][0]


def test_raw_surfaces_of_several_fields_and_patches(tmp_path):
    for time in (0.5, 1):
        (folder := tmp_path / f"postProcessing/sampled/{time}").mkdir(parents=True)
        for patch, y in {"flap": 0, "wing": 1}.items():
            rows = f"0 {y} 0 {-time * 100}\n1 {y} 0 {y}\n"
            (folder / f"p_{patch}.raw").write_text(f"# p  FACE_DATA 2\n# x y z  p\n{rows}")
            (folder / f"k_{patch}.raw").write_text(f"# k  FACE_DATA 2\n# x y z  k\n{rows}")
    with pytest.raises(aeroloop.InputError, match=r"p_flap\.raw.*p_wing\.raw.*--markers"):
        aeroloop.load(tmp_path, **SCALING)
    run = aeroloop.load(tmp_path, markers="wing", **SCALING)
    assert run.time.tolist() == [0.5, 1]
    np.testing.assert_allclose(run.cp[:], [[-0.5, 0.01], [-1, 0.01]])
