from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import aeroloop
from tests.synthetic import harmonic_run, training_run

LEGEND = "# ,P1 - skin [mm],P2 - rib [mm],P5 - Geometry Mass [kg]\nName,P1,P2,P5\n"


@pytest.fixture
def model(cli):
    sizes = [(1 + n % 5, 1 + n * 7 % 11) for n in range(15)]
    rows = [f"DP {n},{a},{b},{100 + 30 * a + 4 * b}\n" for n, (a, b) in enumerate(sizes)]
    Path("points.csv").write_text(LEGEND + "".join(rows) + "DP 15,2,2,\n")
    return cli("fit", "points.csv", "--inputs", "P1, rib", "--outputs", "P5", "--out", "model.h5")


def test_fit_prints_the_held_out_error_and_what_it_left_out(model):
    assert model.status == 0
    assert "P5: held-out RMS error" in model.out
    assert "kg (0.00 %)" in model.out
    assert "Left out 1 rows without a result" in model.err


def test_predict_writes_values_and_error_bars_and_keeps_text_inert(model, cli):
    Path("new.csv").write_text("note;Rib;skin;P5\n=1+1;3;2,5;1\nfar;3;50;2\n")
    done = cli("predict", "model.h5", "new.csv", "--out", "out.csv")
    written = pd.read_csv("out.csv")
    assert written["P5"].tolist() == pytest.approx([187, 1612])
    assert written["P5_std"][0] < 1e-6 < 100 < written["P5_std"][1]
    assert written["P5_given"].tolist() == [1, 2]
    assert written["note"][0] == "'=1+1"
    assert written["extrapolated"].tolist() == [0, 1]
    assert "1 of 2 rows lie outside the trained range of P1" in done.err


def test_predict_copies_columns_as_they_were_written_and_reads_its_own_output(model, cli):
    given = ["part,serial,skin [cm],rib,trim", "007,12345678901234567891,0.25,3,-12%"]
    Path("0.csv").write_text("\n".join(given))
    for step in range(3):
        assert cli("predict", "model.h5", f"{step}.csv", "--out", f"{step + 1}.csv").status == 0
    lines = Path("3.csv").read_text().splitlines()
    assert all(map(str.startswith, lines, given))
    written = pd.read_csv("3.csv")
    assert written.loc[0, ["P5_given", "P5_given_2", "P5"]].tolist() == pytest.approx([187] * 3)
    assert aeroloop.predict(aeroloop.load_model("model.h5"), "0.csv")["part"][0] == "007"


@pytest.mark.parametrize(
    "command",
    [
        "fit points.csv --outputs P5 --out points.csv",
        "fit points.csv --outputs P5 --out other.csv",
        "predict model.h5 points.csv --out ./points.csv",
        "predict model.h5 points.csv --out model.h5",
    ],
)
def test_no_input_or_other_data_is_written_over(model, cli, command):
    Path("other.csv").write_text("a,b\n1,2\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    refused = cli(*command.split())
    assert refused.status == 2
    assert "is left as it is" in refused.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit points.csv --outputs weight --out m.h5", "points.csv: there is no column 'weight'"),
        ("fit points.csv --outputs P5 --plugin pdrm --out m.h5", "Did you mean 'pdrn'"),
        ("fit points.csv --outputs P5 --plugin svr --set trails=3 --out m.h5", "'trials'"),
        ("predict points.csv model.h5 --out p.csv", "not an HDF5 file"),
        ("predict model.h5 gap.csv --out p.csv", "gap.csv: row 2 has no 'rib'"),
    ],
)
def test_bad_input_gets_one_message(model, cli, command, cause):
    Path("gap.csv").write_text("skin,rib\n1,2\n3,\n")
    refused = cli(*command.split())
    assert refused.status == 2
    assert cause in refused.err


def test_runs_are_fitted_and_continued_but_a_solved_run_is_never_written_over(cli):
    run = harmonic_run()
    aeroloop.write_run("training.h5", training_run())
    aeroloop.write_run("request.h5", replace(run, cp=run.cp[:32]))
    assert cli("fit", "training.h5", "--plugin", "pod_linear", "--out", "rom.h5").status == 0
    for _ in range(2):
        assert cli("predict", "rom.h5", "request.h5", "--out", "answer.h5").status == 0
    answer = aeroloop.read_run("answer.h5")
    assert (answer.cp.shape, answer.predicted_from) == (run.cp.shape, 32)
    assert cli("predict", "rom.h5", "request.h5", "--out", "training.h5").status == 2
    assert cli("fit", "training.h5", "--outputs", "cp", "--out", "rom.h5").status == 2
