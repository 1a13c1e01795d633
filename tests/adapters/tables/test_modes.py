import numpy as np
import pytest

import aeroloop
from aeroloop import InputError, Surface
from aeroloop.io.loading import read_modes

CORNERS = np.array([[0.0, 0, 0], [1, 0, 0], [1, 2, 0], [0, 2, 0]])


@pytest.fixture
def save(tmp_path):
    def save(*lines):
        (tmp_path / "shapes").write_text("\n".join(lines) + "\n")
        return tmp_path / "shapes"

    return save


@pytest.mark.parametrize(
    "text",
    [
        "mode,frequency,node,x,y,z,dx,dy,dz\n1,2.5,1,0,0,0,0,0,1\n1,2.5,2,0,1,0,0,0,2\n"
        "2,4,2,0,1,0,0,0,4\n2,4,1,0,0,0,0,0,3\n",
        "Wing modes\n\nMode No.;Freq [Hz];X [m];Y [m];Z [m];UZ\n1;2,5;0;0;0;1\n;;0;1;0;2\n"
        "2;4;0;0;0;3\n;;0;1;0;4\n",
        "x y z dz_1 Mode2_T3 f1 f2\n0 0 0 1 3 2.5 4\n0 1 0 2 4 2.5 4\n",
    ],
)
def test_tables_long_and_wide(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    modes = aeroloop.load(tmp_path / "a.csv")
    assert modes.translations[..., 2].tolist() == [[1, 2], [3, 4]]
    assert (modes.points[:, 1].tolist(), modes.frequencies.tolist()) == ([0, 1], [2.5, 4])
    assert len(aeroloop.read_table(tmp_path / "a.csv").frame) in (2, 4)


def test_a_table_of_designs_is_not_taken_for_modes(tmp_path):
    (tmp_path / "a.csv").write_text("x,y,z,mass\n1,2,3,4\n")
    assert aeroloop.inspect(tmp_path / "a.csv")["kind"] == "table"
    with pytest.raises(InputError, match="a table with the columns x, y, z, mass, not mode shapes"):
        read_modes(tmp_path / "a.csv")


def test_a_mode_without_a_frequency_does_not_inherit_one(tmp_path):
    (tmp_path / "a.csv").write_text("mode,node,frequency,dz,twist\n1,1,2.5,1,0\n2,1,,1,0\n")
    facts = aeroloop.inspect(tmp_path / "a.csv")
    assert facts["frequencies"] == [2.5, None]
    assert "Left out the columns twist." in facts["notes"]


def plate(save, header, frequency=5, mass=2000, size=1, lift=1):
    rows = (f"{frequency},{mass},{x * size},{y * size},0,{y / 2 * lift}" for x, y, _ in CORNERS)
    return save(header, *rows)


def on_plate(path, size=1, **options):
    result = aeroloop.spline_modes(
        path, Surface(size * CORNERS, np.array([[0, 1, 2, 3]])), **options
    )
    return (*result.frequencies, *result.peaks, *result.masses)


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("frequency [rad/s],mass,x,y,z,dz", {"frequency": 10 * np.pi}),
        ("omega,mass,x,y,z,dz", {"frequency": 10 * np.pi}),
        ("FREQ (KHZ),MASS [T],X,Y,Z,DZ", {"frequency": 0.005, "mass": 2}),
        ("f (cycles/time),mass [kg],x [m],y [m],z [m],dz [mm]", {"lift": 1e3, "mass": 2e9}),
        ("f,mass [kg m^2],x,y,z,dz [mm]", {"lift": 1e3}),
        ("freq_rpm,mass_t,x_mm,y_mm,z_mm,dz_m", {"frequency": 300, "mass": 2, "size": 1e3}),
        ("f,mass,x [mm],y [mm],z [mm],dz", {"size": 1e3, "lift": 1e3, "mass": 2e6}),
    ],
)
def test_units_in_the_header_are_converted(save, header, values):
    assert on_plate(plate(save, header, **values)) == pytest.approx([5, 1, 2000])


def test_a_stated_unit_is_applied_once_and_only_if_the_surface_needs_it(save):
    path = plate(save, "f,mass [t],x [mm],y [mm],z [mm],dz [mm]", mass=2, size=1e3)
    assert on_plate(path, units="mm", mass_unit="t") == pytest.approx([5, 1e-3, 2e-3])
    assert on_plate(path, size=1e3) == pytest.approx([5, 1, 2])


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("f (octaves),mass,x,y,z,dz", "'octaves', which is not a known unit of frequency"),
        ("f,mass,x,y,z,uz [m/s]", "'m/s', which is not a known unit of length"),
        ("f,Load factor,x,y,z,dz", "only buckling shapes"),
        ("f,dz_imag,x,y,z,dz", "only complex"),
        ("subcase,mass,x,y,z,dz", "only static"),
        ("time,mass,x,y,z,dz", "only a response"),
        ("f,uz,x,y,z,dz", "mean the same"),
    ],
)
def test_what_is_not_a_mode_is_named(save, header, message):
    with pytest.raises(InputError, match=message):
        read_modes(plate(save, header))


@pytest.mark.parametrize(
    "header",
    [
        "nodenumber,x-coordinate,y-coordinate,z-coordinate,pressure-coefficient,y-plus",
        "nodenumber,x-coordinate,y-coordinate,z-coordinate,x-wall-shear,y-plus",
        "p,Ux,x,y,z,Uz",
    ],
)
def test_a_flow_export_is_no_mode_table(save, header):
    with pytest.raises(InputError, match=r"not mode shapes|no format"):
        read_modes(plate(save, header))


def test_the_unit_of_a_geometry_table_counts(save, tmp_path):
    rows = "".join(f"{n},{x},{y},0\n" for n, (x, y, _) in enumerate(100 * CORNERS))
    (tmp_path / "nodes.csv").write_text("node,x [cm],y [cm],z [cm]\n" + rows)
    path = save("mode,node,f,mass [kg],dz [m]", *(f"1,{n},5,3,{n // 2}" for n in range(4)))
    assert on_plate(path, geometry=tmp_path / "nodes.csv") == pytest.approx([5, 1, 3])


def test_deformed_coordinates_are_refused(save):
    path = save("mode,node,x,y,z,dz", "1,1,0,0,0,0", "1,2,0,1,1,1", "2,1,0,0,0,0", "2,2,0,1,-1,-1")
    with pytest.raises(InputError, match="node 2 lies at two places"):
        read_modes(path)


ABAQUS = (
    "ODB Name,Step,Frame,Part Instance Name,  Node Label,X,Y,Z,U-Magnitude,U-U1,U-U2,U-U3,UR-UR1"
)
FRAMES = {
    "base": "Increment      0: Base State",
    "first": "Mode         1: Value =   986.96     Freq =   5.0000     (cycles/time)",
    "third": "Mode         3: Value =  3.94784E+05 Freq =   100.00     (cycles/time)",
    "buckling": "Mode         1: EigenValue =   2.5000",
    "static": "Increment      1: Step Time =    1.000",
}


def exported(*frames):
    for lift, frame in enumerate(frames):
        yield ABAQUS  # Abaqus repeats the header each time that it adds to a report.
        for y, part in enumerate(("SKIN-1", "SPAR-1")):
            yield f'a.odb,Step-1,{FRAMES[frame]},"{part}", 1,0.,{y}.,0.,9.,0.,0.,{lift * y}.,0.5'


def test_an_abaqus_report_in_csv(save):
    modes = read_modes(save(*exported("base", "first", "third", "buckling")))
    assert (modes.labels.tolist(), modes.frequencies.tolist()) == ([1, 3], [5, 100])
    assert modes.translations[..., 2].tolist() == [[0, 1], [0, 2]]
    assert (modes.points[:, 1].tolist(), modes.rotations[0, 0, 0]) == ([0, 1], 0.5)


@pytest.mark.parametrize("frame", ["buckling", "static"])
def test_other_abaqus_frames_are_named(save, frame):
    with pytest.raises(InputError, match=f"only {frame}"):
        read_modes(save(*exported(frame)))


def test_an_annotated_abaqus_report_with_its_deck(save, tmp_path):
    (tmp_path / "a.inp").write_text("*Part, name=A\n*Node\n 1, 0., 0., 0.\n 2, 0., 2.\n*End Part\n")
    report = """   Frame: {}
Field Output reported at nodes for part: A-1
      Node Label            U.U1            U.U3
                          @Loc 1          @Loc 1
------------------------------------------------
               1              0.              0.
               2    -746.369E-06              1.
  Minimum           -746.369E-06              0.
         At Node               2               1"""
    path = save(report.format(FRAMES["first"]), report.format(FRAMES["third"]))
    modes = read_modes(path, geometry=tmp_path / "a.inp")
    assert modes.frequencies.tolist() == [5, 100]
    assert modes.translations[1].tolist() == [[0, 0, 0], [-746.369e-6, 0, 1]]
    assert modes.points[1].tolist() == [0, 2, 0]


def test_the_printed_output_of_abaqus_is_named(save):
    path = save("1", "   Abaqus 2022     Date 04-Jan-2023   Time 10:00:00", "  *Node", "  *Step")
    with pytest.raises(InputError, match="printed output"):
        read_modes(path)
