import meshio
import numpy as np
import pytest
import pyvista

import aeroloop
from aeroloop import InputError
from tests.adapters.surfaces import cases

WING = cases.wing()
STEPS = [8, 9, 10, 11]
CP = np.array([cases.pressure(WING.points, step) for step in STEPS])


def mesh(row=0, name="cp", cells=WING.cells):
    made = pyvista.PolyData.from_regular_faces(WING.points, cells).cast_to_unstructured_grid()
    made.point_data[name] = CP[row]
    return made


def write_all(folder, suffix=".vtu", pattern="wall_{}"):
    paths = [folder / (pattern.format(step) + suffix) for step in STEPS]
    for row, path in enumerate(paths):
        made = mesh(row)
        if suffix in (".xdmf", ".med", ".msh"):
            form = "gmsh22" if suffix == ".msh" else None
            meshio.Mesh(WING.points, {"quad": WING.cells}, {"cp": CP[row]}).write(path, form)
        else:
            kinds = {
                ".vtp": made.extract_surface(algorithm=None),
                ".vtm": pyvista.MultiBlock([made]),
            }
            kinds.get(suffix, made).save(path)
    return paths


@pytest.mark.parametrize(
    "suffix", [".vtu", ".vtp", ".vtk", ".vtm", ".vtkhdf", ".xdmf", ".med", ".msh"]
)
def test_each_format_in_numeric_order(tmp_path, suffix):
    run = aeroloop.load(sorted(write_all(tmp_path, suffix)), time_step=0.5)
    order = pyvista.PolyData(run.surface.points).find_closest_point
    columns = [order(point) for point in WING.points]
    np.testing.assert_allclose(run.cp[:][:, columns], CP, atol=1e-6)
    assert run.time.tolist() == [4, 4.5, 5, 5.5]
    assert len(run.surface.cells) == len(WING.cells)


def test_a_time_series_in_one_xdmf_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with meshio.xdmf.TimeSeriesWriter("wall.xdmf") as writer:
        writer.write_points_cells(WING.points, {"quad": WING.cells})
        for step, cp in zip(STEPS, CP, strict=True):
            writer.write_data(step / 4, point_data={"Cp": cp})
    run = aeroloop.load("wall.xdmf")
    np.testing.assert_allclose(run.cp[:], CP, atol=1e-6)
    assert run.time.tolist() == [2, 2.25, 2.5, 2.75]


def test_times_stored_in_the_files_and_names_with_times(tmp_path):
    for row, time in enumerate([0.125, 0.25, 0.375, 0.5]):
        made = mesh(row)
        made.field_data["TimeValue"] = [time]
        made.save(tmp_path / f"M0.84_t{time}.vtu")
    run = aeroloop.load(tmp_path)
    np.testing.assert_allclose(run.cp[:], CP, atol=1e-6)
    assert run.time.tolist() == [0.125, 0.25, 0.375, 0.5]


def test_a_collection_names_what_is_missing_repeated_or_skipped(tmp_path, cli):
    paths = write_all(tmp_path)

    def collection(times):
        sets = [
            f'<DataSet timestep="{t}" file="{p.name}"/>' for t, p in zip(times, paths, strict=True)
        ]
        (tmp_path / "a.pvd").write_text(
            f"<VTKFile><Collection>{''.join(sets)}</Collection></VTKFile>"
        )
        return cli("convert", "a.pvd", "--out", "run.h5").err

    assert "from time 3 to 5" in collection([1, 2, 3, 5])
    assert "time 2 is listed twice" in collection([1, 2, 2, 3])
    paths[1].unlink()
    assert "wall_9.vtu, listed for time 2" in collection([1, 2, 3, 4])


@pytest.mark.parametrize(
    "name", ["Cp", "C_p", "Pressure_Coefficient", "CoefPressure", "pressure-coefficient", "cp [-]"]
)
def test_usual_spellings(tmp_path, name):
    mesh(name=name).save(tmp_path / "a.vtu")
    assert aeroloop.inspect(tmp_path / "a.vtu")["cp_max"] == pytest.approx(CP[0].max())


def test_other_fields_are_listed_and_can_be_named_or_scaled(tmp_path):
    for step in (1, 2):
        mesh(name="p").save(tmp_path / f"a{step}.vtu")
    with pytest.raises(InputError, match=r"only p\. .*reference_pressure"):
        aeroloop.inspect(tmp_path)
    assert aeroloop.inspect(tmp_path, field="P")["cp_max"] == pytest.approx(CP[0].max())
    scaled = aeroloop.inspect(tmp_path, reference_pressure=1, dynamic_pressure=2)
    assert scaled["cp_max"] == pytest.approx((CP[0].max() - 1) / 2)


def test_cell_data_on_mixed_cells_and_polygons_is_averaged_by_area(tmp_path):
    points = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [3, 0], [-1, 1], [-2, 0.5], [-1, 0]])
    faces = [3, 1, 4, 2, 4, 0, 1, 2, 3, 5, 0, 3, 5, 6, 7]
    made = pyvista.PolyData(np.pad(points, ((0, 0), (0, 1))), faces)
    made.cell_data["cp"] = [3.0, 1.0, 1.0]
    made.save(tmp_path / "a.vtp")
    run = aeroloop.load(tmp_path / "a.vtp")
    assert run.cp[:][0].tolist() == [1, 2, 2, 1, 3, 1, 1, 1]
    assert len(run.surface.triangles) == 6


def test_zones_are_joined_and_chosen_and_the_volume_is_left_out(tmp_path):
    volume = pyvista.ImageData(dimensions=(3, 3, 3)).cast_to_unstructured_grid()
    volume.point_data["cp"] = np.full(27, 9.0)
    pyvista.MultiBlock({"air": volume, "Wing": mesh(0), "Tail": mesh(1)}).save(tmp_path / "a.vtm")
    np.testing.assert_allclose(
        aeroloop.load(tmp_path / "a.vtm").cp[:][0], CP[:2].ravel(), atol=1e-6
    )
    tail = aeroloop.load(tmp_path / "a.vtm", markers="tail")
    np.testing.assert_allclose(tail.cp[:][0], CP[1], atol=1e-6)
    volume.save(tmp_path / "volume.vtu")
    with pytest.raises(InputError, match="volume mesh"):
        aeroloop.inspect(tmp_path / "volume.vtu")


def test_a_2d_section_becomes_a_strip(tmp_path):
    line = pyvista.lines_from_points([[0, 0, 0], [0.5, 0.1, 0], [1.0, 0, 0]])
    line.point_data["cp"] = [1.0, -1.0, 0.5]
    line.save(tmp_path / "a.vtp")
    run = aeroloop.load(tmp_path / "a.vtp")
    np.testing.assert_allclose(run.surface.points[[1, 4]], [[0.5, 0, 0.1], [0.5, 1, 0.1]])
    assert run.cp[:][0].tolist() == [1, -1, 0.5] * 2


@pytest.mark.parametrize("suffix", [".vtu", ".vtk", ".vtp", ".msh"])
@pytest.mark.parametrize("kept", [0.02, 0.5, 0.9])
def test_a_truncated_step_is_named(tmp_path, suffix, kept, capfd):
    paths = write_all(tmp_path, suffix)
    content = paths[2].read_bytes()
    paths[2].write_bytes(content[: int(kept * len(content))])
    capfd.readouterr()
    with pytest.raises(InputError, match="wall_10"):
        aeroloop.inspect(paths)
    assert capfd.readouterr() == ("", "")


def test_a_step_on_another_mesh_is_named(tmp_path):
    paths = write_all(tmp_path)
    mesh(cells=WING.cells[1:]).save(paths[3])
    with pytest.raises(InputError, match=r"wall_11.*not that of the first"):
        aeroloop.inspect(paths)


def test_two_series_are_not_mixed(tmp_path):
    paths = write_all(tmp_path) + write_all(tmp_path, pattern="tail_{}")
    with pytest.raises(InputError, match="both hold step 8"):
        aeroloop.inspect(paths)
    with pytest.raises(InputError, match="several series"):
        aeroloop.inspect(tmp_path)


SQUARE = [[0, 0, 0, 1], [1, 0, 0, 2], [0, 1, 0, 3], [1, 1, 0, 4]]
BY_POINT = "\n".join(" ".join(map(str, row)) for row in SQUARE)
HEAD = 'TITLE = "a zone"\nVARIABLES = "X" "Y"\n"Z [m]" "Cp"\n'


@pytest.mark.parametrize(
    "zones",
    [
        f"ZONE N=4, E=1, F=FEPOINT, ET=QUADRILATERAL\n{BY_POINT}\n1 2 4 3",
        'ZONE T="a, N=9"\n N=4, E=1, F=FEBLOCK ET=Quadrilateral\n\n'
        "0 1 0 1 2*0 1,1\n4*0\n1 2 3 .4D1 1 2 4 3",
        f"zone nodes=4 elements=2 datapacking=point zonetype=fetriangle\n# x\n"
        f"{BY_POINT}\n1 2 4\n1 4 3\nTEXT X=1",
        f"ZONE N=4, E=2, F=FEPOINT\n{BY_POINT}\n1 2 2 4\n1 4 3 1\n",
        f"ZONE I=2, J=2\r\n{BY_POINT}\r\n",
        "ZONE I=2, J=2, K=1, DATAPACKING=BLOCK\nDT=(SINGLE SINGLE SINGLE SINGLE)\n"
        "0 1 0 1\n0 0 1 1\n0 0 0 0\n1 2 3 4",
    ],
)
def test_tecplot_layouts(tmp_path, zones):
    (tmp_path / "a.dat").write_text(HEAD + zones)
    run = aeroloop.load(tmp_path / "a.dat")
    assert np.column_stack([run.surface.points, run.cp[:][0]]).tolist() == SQUARE
    a, b, c = run.surface.points[run.surface.triangles.T]
    assert np.cross(b - a, c - a)[:, 2].tolist() == [1, 1]


def test_tecplot_times_that_share_a_mesh_with_cell_data(tmp_path):
    zone = (
        "ZONE N=4, E=1, ZONETYPE=FEQUADRILATERAL, DATAPACKING=BLOCK, VARLOCATION=([4]=CELLCENTERED)"
    )
    (tmp_path / "a.plt").write_text(
        f"{HEAD}{zone} SOLUTIONTIME=0.1\n0 1 0 1 0 0 1 1 0 0 0 0 7\n1 2 4 3\n"
        f"{zone} SOLUTIONTIME=0.2, VARSHARELIST=([1-3]=1), CONNECTIVITYSHAREZONE=1\n8\n"
    )
    run = aeroloop.load(tmp_path / "a.plt")
    assert (run.time.tolist(), run.cp[:].tolist()) == ([0.1, 0.2], [[7] * 4, [8] * 4])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("#!TDV112\0\0", "damaged or cut short"),
        ("#!TDV75 \0\0", "of version 75"),
        ("#!SZPLT 1", "SZL format"),
        (f"{HEAD}ZONE N=5, E=1, F=FEPOINT\n{BY_POINT}", "cut short after 16 of 20"),
        (f"{HEAD}ZONE N=4, E=1, F=FEPOINT\n{BY_POINT}\n1 2", "cells is cut short"),
        (f"{HEAD}ZONE N=4, E=1, F=FEPOINT\n{BY_POINT}\n1 2 3 9", "not there"),
        (f"{HEAD}ZONE N=4, E=1, ZONETYPE=FEMIXED\n1", "FEMIXED. Export"),
    ],
)
def test_wrong_tecplot_files_say_why(tmp_path, content, message):
    (tmp_path / "a.plt").write_text(content)
    with pytest.raises(InputError, match=message):
        aeroloop.inspect(tmp_path / "a.plt")


def test_su2_csv_takes_cells_flow_and_time_from_its_case(tmp_path):
    (tmp_path / "case.cfg").write_text(
        "SOLVER= EULER % inviscid\nMACH_NUMBER= 0.5\n"
        "REF_DIMENSIONALIZATION= FREESTREAM_PRESS_EQ_ONE\n"
        "TIME_DOMAIN= YES\nTIME_STEP= 0.25\nMARKER_PLOTTING= ( wall )\nMESH_FILENAME= /far/m.su2\n"
    )
    (tmp_path / "m.su2").write_text(
        "NDIME= 3\nNELEM= 1\n10 0 1 2 3\nNPOIN= 4\n0 0 0 0\n9 9 9 1\n1 0 0 2\n0 1 0 3\nNMARK= 2\n"
        "MARKER_TAG= far\nMARKER_ELEMS= 1\n5 0 1 2\nMARKER_TAG= wall\nMARKER_ELEMS= 1\n5 0 2 3\n"
    )
    header = '"PointID","x","y","z","Density","Momentum_x","Momentum_y","Momentum_z","Energy"\n'
    rows = [
        f"{n}, {x:e}, {y:e}, 0.01, 2, 2, 0, 0, 3.9375\n"
        for n, x, y in ((0, 0, 0), (2, 1, 0), (3, 0, 1))
    ]
    (tmp_path / "surface_00003.csv").write_text(header + "".join(rows))
    run = aeroloop.load(tmp_path / "surface_00003.csv")
    assert (run.time.tolist(), run.mach, run.surface.cells.tolist()) == ([1], 0.5, [[0, 1, 2]])
    assert not run.surface.points[:, 2].any()
    np.testing.assert_allclose(run.cp[:], 1, atol=1e-6)
