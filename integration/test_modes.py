"""Real files against the values that their sources state, and the results of real solvers."""

import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import aeroloop
from aeroloop import InputError, Surface
from aeroloop.io.loading import read_modes


@pytest.fixture
def read(shared):
    return lambda name, **options: read_modes(shared / "data/modes" / name, **options)


def row(modes, node):
    return modes.node_ids.tolist().index(node)


@pytest.mark.parametrize(
    ("name", "nodes", "count", "hertz"),
    [
        ("bah/BAH_Plane.f06", 20, 10, [0, 0, 2.454016, 3.753996, 8.702604]),
        ("cropped_wing/crop.f06", 17, 5, [4.612711, 11.69717, 33.06583, 43.12386, 71.32120]),
        ("beam/beam_modes.f06", 12, 10, [456.6603, 456.6603, 2674.587, 2674.587, 3554.923]),
        ("beam/beam_modes_m1.op2", 12, 10, [456.6603, 456.6603, 2674.587, 2674.587, 3554.923]),
        ("beam/beam_modes_m2.op2", 12, 10, [456.6603, 456.6603, 2674.587, 2674.587, 3554.923]),
        ("msc_hdf5/modes_elements.h5", 40, 3, [0, 0, 0]),
        ("su2_airfoil/modal.f06", 124, 2, [2.250478, 8.382419]),
        ("su2_airfoil/modal.pch", 124, 2, [2.250478, 8.382419]),
        ("uff/2411_and_2414.uff", 441, 10, [0.956363, 2.34163, 5.88075]),
        ("uff/NX_simulation_output.uff", 18, 176, [23383.2]),
        ("uff/uff55_translation_rotation.uff", 43, 1, [97.013]),
    ],
)
def test_nodes_and_frequencies(shared, cli, name, nodes, count, hertz):
    facts = json.loads(cli("inspect", shared / "data/modes" / name, "--json").out)
    assert (facts["kind"], facts["nodes"], len(facts["frequencies"])) == ("modes", nodes, count)
    assert facts["frequencies"][: len(hertz)] == pytest.approx(hertz, rel=1e-6, abs=1e-6)
    assert not any("cut short" in note for note in facts["notes"])


def test_a_flutter_listing_and_its_deck_with_includes(read, shared):
    echoed = read("bah/BAH_Plane.f06")
    assert echoed.translations[2, row(echoed, 6), 2] == -2.649388e-2
    deck = read("bah/BAH_Plane.f06", geometry=shared / "data/modes/bah/BAH_Plane.bdf")
    np.testing.assert_allclose(deck.points, echoed.points)


def test_a_node_with_its_own_displacement_system(read):
    modes = read("cropped_wing/crop.f06")
    lifts = modes.translations[0, [row(modes, 10403), row(modes, 10404)], 2]
    np.testing.assert_allclose(lifts, [-1.304427, -1.566373])


@pytest.mark.parametrize("suffix", ["f06", "op2"])
def test_cylindrical_results_equal_those_that_nastran_gave_in_basic_axes(read, suffix):
    basic = read("cylindrical_cd/static_solid_shell_bar.f06", static=True)
    turned = read(f"cylindrical_cd/static_solid_shell_bar_global_radial_cd.{suffix}", static=True)
    np.testing.assert_allclose(turned.translations, basic.translations, atol=1e-9)
    np.testing.assert_allclose(turned.rotations, basic.rotations, atol=1e-9)


def test_punch_equals_the_listing(read, shared):
    listed = read("su2_airfoil/modal.f06")
    punched = read("su2_airfoil/modal.pch", geometry=shared / "data/modes/su2_airfoil/modal.f06")
    assert (punched.translations[0, 0, 1], punched.rotations[0, 0, 2]) == (
        -7.205104e-2,
        -1.670203e-2,
    )
    np.testing.assert_allclose(punched.translations, listed.translations, atol=1e-12)


def test_op2_equals_the_listing(read):
    listed, binary = read("beam/beam_modes.f06"), read("beam/beam_modes_m2.op2")
    np.testing.assert_allclose(binary.points, listed.points, atol=1e-6)
    np.testing.assert_allclose(abs(binary.rotations[4]), abs(listed.rotations[4]), atol=1e-6)
    assert binary.masses[4] == pytest.approx(listed.masses[4])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("bah/BAH_Plane.op2", "only complex"),
        ("cylindrical_cd/static_solid_shell_bar.f06", "static"),
        ("../shell_models/crm_like_box_buckling/sol_105_4344_elements.f06", "buckling"),
        ("../shell_models/crm_like_box_buckling/sol_105_4344_elements.op2", "buckling"),
    ],
)
def test_other_results_say_what_they_are(read, name, message):
    with pytest.raises(InputError, match=f"{message}.*SOL 103"):
        read(name)


@pytest.mark.parametrize(
    "name",
    [
        "beam/beam_modes_m1.op2",
        "msc_hdf5/modes_elements.h5",
        "su2_airfoil/modal.pch",
        "uff/2411_and_2414.uff",
    ],
)
@pytest.mark.parametrize("kept", [0.01, 0.31, 0.83])
def test_truncated_files_are_refused(shared, tmp_path, name, kept):
    content = (shared / "data/modes" / name).read_bytes()
    (cut := tmp_path / name.split("/")[1]).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match=cut.name):
        read_modes(cut)


def test_the_beams_torsion_mode_twists_a_plate(shared, read):
    x, y = (a.ravel() for a in np.meshgrid(np.arange(11.0), [-1.0, 0, 1]))
    plate = Surface(np.column_stack([x, y, 0 * x]), np.array([[0, 1, 12, 11]]))
    file, beam = shared / "data/modes/beam/beam_modes.f06", read("beam/beam_modes.f06")
    twisted = aeroloop.spline_modes(file, plate, select=5, amplitude=0.01, chord=2)
    twist = abs(beam.rotations[4, :11, 0])
    np.testing.assert_allclose(
        abs(twisted.shapes[0, 22:, 2]), 0.02 * twist / twist.max(), atol=1e-9
    )


def test_a_transport_aircrafts_modes_on_a_wind_tunnel_wing(shared, cli, tmp_path):
    modal, wing = shared / "data/modes/bah/BAH_Plane.f06", shared / "cfd/euler_wing/pulse.h5"
    arguments = ["modes", modal, "--surface", wing, "--out", "modes.h5", "--amplitude", 0.01]
    assert "scale factor of 0.105" in cli(*arguments).err
    placing = ["--scale", 0.105, "--set", "axes=-x,y,-z", "--set", "offset=[0.55,0,0]"]
    assert cli(*arguments, *placing, "--set", "nodes=1-16").status == 0
    modes = read_modes(tmp_path / "modes.h5")
    assert modes.frequencies[0] == pytest.approx(2.454016 / 0.105)
    np.testing.assert_allclose(
        np.linalg.norm(modes.translations, axis=2).max(axis=1), 0.006459, rtol=1e-4
    )


# A steel bar along z, clamped at z = 0, which bends first along x.
LENGTH, WIDTH, DEPTH, MODULUS, DENSITY, PARTS = 2.0, 0.02, 0.04, 2.1e11, 7800.0, 20
BENDING_HZ = 1.875104**2 / (2 * np.pi * LENGTH**2) * WIDTH * np.sqrt(MODULUS / DENSITY / 12)
# A cantilever's mode of unit generalised mass has this displacement at its tip.
TIP = 2 / np.sqrt(DENSITY * WIDTH * DEPTH * LENGTH)


@pytest.fixture
def solve(tmp_path):
    def solve(program, name, deck):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
        (tmp_path / name).write_text("\n".join(deck) + "\n")
        job = name.removesuffix(".inp")
        subprocess.run([program, job], cwd=tmp_path, check=True, capture_output=True, input=b"")

    return solve


def assert_first_bending(modes):
    assert (modes.frequencies[0], modes.masses[0]) == pytest.approx([BENDING_HZ, 1], rel=0.01)
    tip = modes.translations[0, modes.points[:, 2].argmax()]
    np.testing.assert_allclose(abs(tip), [TIP, 0, 0], atol=0.01 * TIP)


def ccx_bar(*steps, output="*NODE FILE", options=",GLOBAL=YES"):
    corners = [(0, 0), (WIDTH, 0), (WIDTH, DEPTH), (0, DEPTH)]
    points = [(x, y, LENGTH * n / PARTS) for n in range(PARTS + 1) for x, y in corners]
    deck = ["*NODE,NSET=ALL", *(f"{n},{x},{y},{z:g}" for n, (x, y, z) in enumerate(points, 1))]
    deck += ["*ELEMENT,TYPE=C3D8I,ELSET=BAR"]
    deck += [",".join(map(str, [n + 1, *range(4 * n + 1, 4 * n + 9)])) for n in range(PARTS)]
    deck += [
        "*NSET,NSET=ROOT",
        "1,2,3,4",
        "*NSET,NSET=TIP,GENERATE",
        f"{4 * PARTS + 1},{len(points)}",
    ]
    deck += ["*TRANSFORM,NSET=TIP", "0,0,1,0,1,0", "*MATERIAL,NAME=STEEL", "*ELASTIC"]
    deck += [f"{MODULUS:g},0.", "*DENSITY", f"{DENSITY}", "*SOLID SECTION,ELSET=BAR,MATERIAL=STEEL"]
    deck += ["*BOUNDARY", "ROOT,1,3"]
    for step in steps:
        requests = [output + options, "U,RF", f"*NODE PRINT,NSET=ALL{options}", "U"]
        deck += [step, *requests, "*END STEP"]
    return deck


FREQUENCY = "*STEP\n*FREQUENCY,STORAGE=YES\n3"
STATIC, BUCKLE = (f"*STEP\n{kind}\n*CLOAD\nTIP,1,-1." for kind in ("*STATIC", "*BUCKLE\n2"))


@pytest.mark.parametrize("output", ["*NODE FILE", "*NODE OUTPUT"], ids=["text", "binary"])
@pytest.mark.parametrize("steps", [[FREQUENCY], [STATIC, BUCKLE, FREQUENCY, BUCKLE, STATIC]])
def test_calculix_agrees_with_beam_theory(solve, tmp_path, steps, output):
    solve("ccx", "bar.inp", ccx_bar(*steps, output=output))
    plotted, printed = (read_modes(tmp_path / name) for name in ("bar.frd", "bar.dat"))
    assert_first_bending(plotted)
    assert plotted.labels.tolist() == printed.labels.tolist() == [1, 2, 3]
    np.testing.assert_allclose(printed.frequencies, plotted.frequencies, rtol=1e-6)
    np.testing.assert_allclose(printed.translations, plotted.translations, atol=1e-5)
    np.testing.assert_allclose(printed.points, plotted.points, atol=1e-5)


@pytest.mark.parametrize("name", ["bar.frd", "bar.dat"])
@pytest.mark.parametrize(
    ("deck", "message"),
    [
        (ccx_bar(BUCKLE), "only .*buckling"),
        (ccx_bar(STATIC), "only static"),
        (ccx_bar(FREQUENCY, options=",GLOBAL=NO"), "local axes"),
    ],
)
def test_calculix_results_that_are_not_global_modes(solve, tmp_path, deck, message, name):
    solve("ccx", "bar.inp", deck)
    with pytest.raises(InputError, match=message):
        read_modes(tmp_path / name)


def mystran_bar(*control):
    deck = [*control, "BEGIN BULK", "PARAM,POST,-1", "EIGRL,1,,,3", "SPC1,1,123456,1"]
    deck += [f"MAT1,1,{MODULUS:.3E},,.3,{DENSITY}", f"FORCE,1,{PARTS + 1},,1.,0.,0.,-1."]
    section = WIDTH * DEPTH * np.array([1, WIDTH**2 / 12, DEPTH**2 / 12, WIDTH**2 / 4])
    deck += ["PBAR,1,1," + ",".join(f"{value:.4E}".replace("E-0", "-") for value in section)]
    deck += ["CORD2R,7,,0.,0.,0.,1.,0.,0.,+", "+,0.,1.,0."]
    deck += [
        f"GRID,{n + 1},,0.,0.,{LENGTH * n / PARTS:.2f},{7 * (n > 0)}" for n in range(PARTS + 1)
    ]
    deck += [
        f"CBAR,{n},1,{n},{n + 1},{'0.,0.,1.' if n > 1 else '1.,0.,0.'}" for n in range(1, PARTS + 1)
    ]
    return [*deck, "ENDDATA"]


@pytest.mark.parametrize("name", ["bar.F06", "bar.OP2"])
def test_mystran_agrees_with_beam_theory_and_its_buckles_are_refused(solve, tmp_path, name):
    requests = "CEND", "SPC=1", "DISP(PRINT,PLOT)=ALL"
    solve("mystran", "bar.bdf", mystran_bar("SOL 103", *requests, "METHOD=1"))
    modes = read_modes(tmp_path / name)
    # MYSTRAN writes no generalised masses to its OP2 file.
    assert_first_bending(modes if name.endswith("F06") else replace(modes, masses=np.ones(3)))
    subcases = "SUBCASE 1", "LOAD=1", "SUBCASE 2", "METHOD=1"
    solve("mystran", "bar.bdf", mystran_bar("SOL 105", *requests, *subcases))
    with pytest.raises(InputError, match=r"only .*buckling"):
        read_modes(tmp_path / name)
