"""Every command and `save` replaces only its own earlier output of the same kind."""

import shutil
from pathlib import Path

import h5py
import pytest

import aeroloop
from tests.synthetic import harmonic_run, training_run

COMMANDS = {
    "table.h5": "fit results.csv --outputs mass",
    "rom.h5": "fit train.h5 --plugin pod_linear --set rank=4 --set delays=1",
    "predicted.csv": "predict table.h5 designs.csv",
    "predicted.h5": "predict rom.h5 test.h5",
    "converted.h5": "convert test.h5",
    "other.h5": "convert train.h5",
    "modes.h5": "modes modes.csv --surface test.h5 --set scale=0.4",
}


@pytest.fixture
def outputs(cli):
    aeroloop.write_run("train.h5", training_run(120))
    aeroloop.write_run("test.h5", harmonic_run().excerpt(0, 40))
    Path("results.csv").write_text("t,mass\n" + "".join(f"{t},{2 * t}\n" for t in range(1, 21)))
    Path("designs.csv").write_text("t\n2.5\n")
    corners = enumerate([(-1, -1), (5, -1), (5, 9), (-1, 9)], 1)
    rows = "".join(f"1,2,{node},{x},{y},0,0,0,{y}\n" for node, (x, y) in corners)
    Path("modes.csv").write_text("mode,frequency,node,x,y,z,dx,dy,dz\n" + rows)
    with h5py.File("foreign.h5", "w") as file:
        file["thesis"] = [1.0]
    for name, command in COMMANDS.items():
        assert cli(*command.split(), "--out", name).status == 0


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_no_command_replaces_another_file_and_each_replaces_its_own(cli, outputs):
    before = contents()
    for own, command in COMMANDS.items():
        for other in {path.name for path in Path().glob(f"*{Path(own).suffix}")} - {own}:
            ended = cli(*command.split(), "--out", other)
            assert (ended.status, "left as it is" in ended.err) == (2, True), (command, other)
    assert contents() == before
    for own, command in COMMANDS.items():
        assert cli(*command.split(), "--out", own).status == 0


def test_inputs_copies_edited_outputs_and_neighbours_are_kept(cli, outputs):
    shutil.copy("predicted.csv", "copy.csv")
    Path("own.png").write_text("a photograph")
    Path("view_frames").mkdir()
    assert "is an input" in cli("predict", "table.h5", "predicted.csv", "--out=predicted.csv").err
    with Path("predicted.csv").open("a") as file:
        file.write("3,6.1\n")
    before = contents()
    for name in ("copy.csv", "predicted.csv"):
        assert cli("predict", "table.h5", "designs.csv", "--out", name).status == 2
    assert cli(*COMMANDS["modes.h5"].split(), "--out", "own.h5").status == 2
    assert cli("convert", "test.h5", "--out", "view.pvd").status == 2
    for model in ("table.h5", "rom.h5"):
        with pytest.raises(aeroloop.InputError, match="left as it is"):
            aeroloop.load_model(model).save("results.csv")
    assert contents() == before
