import numpy as np
import pandas as pd
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from aeroloop import InputError, Regressor, Table, fit, fit_table, load_model, predict
from aeroloop.learning.tables.scoring import held_out_scores, scores


@pytest.fixture
def frame():
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (20, 2)), columns=["skin", "rib"])
    return frame.assign(mass=100 + 30 * frame.skin + 4 * frame.rib)


def test_arrays_in_and_a_frame_out(frame):
    model = fit_table(frame[["skin", "rib"]].to_numpy(), frame.mass.to_numpy())
    predicted = model.predict([[2, 3], [9, 3]])
    assert predicted["y1"].tolist() == pytest.approx([172, 382])
    assert predicted["extrapolated"].tolist() == [False, True]
    with pytest.raises(InputError, match=r"shape \(1, 3\).*2 columns \(x1, x2\)"):
        model.predict([1, 2, 3])


def test_columns_are_found_by_name_in_any_order_or_case(frame):
    model = fit_table(frame.rename_axis("id").reset_index(), outputs="mass")
    assert [column.name for column in model.inputs] == ["skin", "rib"]
    assert model.predict({"RIB": 3, "skin": 2})["mass"].item() == pytest.approx(172)
    assert model.predict(frame.iloc[4])["mass"].item() == pytest.approx(frame.mass[4])


def test_failed_solves_and_their_placeholders_stay_out_of_the_fit(frame):
    frame.loc[:2, "mass"] = [np.nan, np.inf, 1e50]
    model = fit_table(frame, outputs=["mass"])
    assert model.rows == 17
    assert model.scores["mass"].percent < 1e-6


def test_text_inputs_are_categories(frame):
    frame["alloy"] = ["Steel", "steel ", "alu", "alu"] * 5
    frame["mass"] += 50 * (frame.alloy == "alu")
    model = fit_table(frame, inputs=["skin", "rib", "alloy"], outputs=["mass"], score=False)
    assert model.predict({"skin": 2, "rib": 3, "alloy": "ALU"})["mass"].item() == pytest.approx(222)
    unseen = model.predict({"skin": 2, "rib": 3, "alloy": "wood"})
    assert unseen["extrapolated"].item()
    assert unseen["mass_std"].item() > 25


def test_categories_may_look_like_numbers(frame):
    frame["alloy"] = ["2024", "7075", "Ti64", "7075"] * 5
    frame["mass"] += 50 * (frame.alloy == "2024")
    model = fit_table(frame, inputs=["skin", "rib", "alloy"], outputs=["mass"], score=False)
    assert model.predict({"skin": 2, "rib": 3, "alloy": 2024.0}).mass.item() == pytest.approx(222)


def test_categories_that_are_not_named_are_pointed_out(frame, caplog):
    fit_table(frame.assign(alloy=["steel", "alu"] * 10), outputs="mass", score=False)
    assert "Left out 'alloy', which holds categories" in caplog.text


def test_another_unit_is_converted_or_refused(frame):
    model = fit_table(Table(frame, {"skin": "mm"}), outputs=["mass"], score=False)
    assert model.predict({"skin (in)": 0.1, "rib": 3}).mass.item() == pytest.approx(112 + 30 * 2.54)
    with pytest.raises(InputError, match="'skin' is in kg, and is needed in mm"):
        model.predict(Table(frame, {"skin": "kg"}))


@pytest.mark.parametrize("name", ["eval_id", "Run No.", "Lauf"])
def test_a_row_counter_is_no_input(frame, name):
    frame.insert(0, name, range(1, 21))
    model = fit_table(frame, outputs="mass", score=False)
    assert [column.name for column in model.inputs] == ["skin", "rib"]


def test_a_sweep_that_counts_up_is_an_input():
    plies = np.arange(1, 13)
    model = fit_table({"plies": plies, "t": plies / 8, "mass": 3 * plies}, outputs="mass")
    assert model.inputs[0].name == "plies"


def test_no_output_is_replaced_by_an_error_bar(frame):
    model = fit_table(frame.assign(mass_std=frame.rib), outputs=["mass_std", "mass"], score=False)
    assert model.predict({"skin": 2, "rib": 3})["mass_std"].item() == pytest.approx(3)


@pytest.mark.parametrize(
    "call",
    [
        lambda f: fit_table(f, inputs=f.columns[:2], outputs=np.array(["mass"])),
        lambda f: fit_table(f.set_axis([0, 1, "mass"], axis=1), inputs=[0, 1], outputs="mass"),
        lambda f: fit_table(f.to_dict("records"), outputs="mass", seed=np.int64(1)),
        lambda f: fit_table(f[["skin", "rib"]], f.mass.sort_values()),
        lambda f: fit_table(f[["skin", "rib"]][::-1], f.mass.to_numpy()[::-1], outputs="mass"),
        lambda f: fit(f, outputs="mass"),
    ],
)
def test_the_usual_ways_to_hand_over_a_table(frame, call):
    model = call(frame)
    assert "exactly linear" in model.headlines[1]
    assert predict(model, [[2, 3]])["mass"].item() == pytest.approx(172)


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (None, {}, "--inputs and --outputs. The columns are: skin, rib, mass"),
        (None, {"outputs": "mass", "seed": None}, "The seed is None"),
        (None, {"outputs": ["mas"]}, "no column 'mas'. Did you mean 'mass'"),
        (None, {"inputs": ["skin", "mass"], "outputs": ["mass"]}, "named twice"),
        (lambda f: f[:2], {"outputs": ["mass"]}, "only 2 different solved designs"),
        (lambda f: f.assign(mass=np.nan), {"outputs": ["mass"]}, "'mass' holds no results"),
        (lambda f: f.assign(rib=[*f.rib[:19], "ca. 3"]), {"outputs": ["mass"]}, "row 20 of 'rib'"),
    ],
)
def test_bad_tables_are_refused(frame, change, options, cause):
    with pytest.raises(InputError, match=cause):
        fit_table(change(frame) if change else frame, **options)


def test_scores_follow_their_definitions():
    (score,) = scores(np.array([[10.0], [30.0]]), np.array([[13.0], [26.0]]), np.full((2, 1), 2.0))
    assert (score.mae, score.coverage) == (3.5, 0.5)
    assert score.percent == pytest.approx(100 * 12.5**0.5 / 20)


def test_a_repeated_design_is_never_tested_on_its_twin():
    class Memory:
        def fit(self, x, y, seed):
            self.seen = x

        def predict(self, x):
            return np.isin(x, self.seen) * 1.0, np.ones_like(x)

    x = np.tile(np.arange(10.0), 3)[:, None]
    assert held_out_scores(Memory, x, np.zeros_like(x), seed=0)[0].rms == 0


def test_a_scikit_learn_pipeline_serves_as_a_surrogate_and_is_saved_without_pickle(frame, tmp_path):
    regressor = GaussianProcessRegressor(Matern(3.0, nu=np.inf), alpha=1e-6, optimizer=None)
    pipeline = make_pipeline(StandardScaler(), regressor)
    fit_table(frame, outputs=["mass"], plugin=pipeline).save(tmp_path / "model.h5")
    expected = pipeline.fit(frame[["skin", "rib"]].to_numpy(), frame.mass).predict([[2, 3]])
    predicted = load_model(tmp_path / "model.h5").predict([2, 3])["mass"]
    np.testing.assert_allclose(predicted, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("regressor", "cause"),
    [
        ("Ridg", "Did you mean 'Ridge'"),
        ("StandardScaler", "not a regressor"),
        ("this:Zen", "is not loaded"),
        (make_pipeline(FunctionTransformer(np.log), Ridge()), "cannot be stored as plain data"),
    ],
)
def test_a_regressor_is_never_imported_or_pickled(frame, regressor, cause):
    with pytest.raises(InputError, match=cause):
        fit_table(frame, outputs=["mass"], plugin="sklearn", settings={"regressor": regressor})


def test_our_surrogates_work_in_scikit_learn(frame):
    pipeline = make_pipeline(StandardScaler(), Regressor("auto"))
    x, y = frame[["skin", "rib"]], frame.mass
    assert cross_val_score(pipeline, x, y, cv=2) == pytest.approx(1)
    mean, deviation = pipeline.fit(x, y).predict(x, return_std=True)
    assert mean.shape == deviation.shape == (20,)
