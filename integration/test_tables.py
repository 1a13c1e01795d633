"""Published tables, read as they are and fitted from the command line."""

import numpy as np
import pandas as pd
import pytest

from aeroloop import fit_table, read_table


@pytest.mark.parametrize(
    ("name", "separator", "rows"),
    [
        ("uci/airfoil_self_noise.dat", "\t", 1503),
        ("uci/ENB2012_data.csv", ",", 768),
        ("buckling/Nx_raw_stiffened.csv", ",", 1084),
    ],
)
def test_a_table_reads_as_pandas_reads_it_when_told_the_format(shared, name, separator, rows):
    path = shared / "data" / "tables" / name
    ours, theirs = read_table(path).frame, pd.read_csv(path, sep=separator)
    assert len(ours) == rows
    assert list(ours)[1:] == list(theirs)[1:]
    np.testing.assert_allclose(ours.select_dtypes("number"), theirs.select_dtypes("number"))


def test_a_tau_monitor_file_reads_as_a_table(shared):
    path = shared / "data/tau/membrane_small/airfoilSol.monitor.pval.unsteady.dat"
    assert read_table(path).frame["C-lift"][0] == 0.76829598158


def test_panel_buckling_beats_the_closed_form_despite_text_repeats_and_a_negative(shared, cli):
    table = pd.read_csv(shared / "data/tables/buckling/Nx_raw_stiffened.csv")
    known = (np.arange(len(table)) % 4 == 0) | (table.eig_FEA < 0)
    table[known].to_csv("known.csv", index=False)
    table[~known].to_csv("new.csv", index=False)
    inputs = "rho_0,xi,gamma,log10(zeta),num_stiff,material"
    cli("fit", "known.csv", "--inputs", inputs, "--outputs", "eig_FEA", "--out", "model.h5")
    assert cli("predict", "model.h5", "new.csv", "--out", "predicted.csv").status == 0
    found = pd.read_csv("predicted.csv")
    errors = (found.eig_FEA - found.eig_FEA_given).abs()
    assert errors.median() < 0.5 * (found.eig_CF - found.eig_FEA_given).abs().median()
    assert 0.8 < (errors < 1.645 * found.eig_FEA_std).mean() < 0.97


def test_heating_load_is_learned_from_collinear_inputs(shared):
    table = read_table(shared / "data/tables/uci/ENB2012_data.csv").frame.drop(columns="y2")
    known = table.sample(300, random_state=0)
    new = table.drop(known.index)
    predicted = fit_table(known, outputs=["y1"], score=False).predict(new)
    assert np.sqrt(np.mean((predicted.y1 - new.y1) ** 2)) < 0.03 * new.y1.mean()
