import lzma
from pathlib import Path

import numpy as np
import pytest

import aeroloop

OF_TABLES = ["auto", "failure_modes", "pdrn", "ann", "ensemble", "svr", "gpr", "sklearn"]


def test_runs(expected):
    run, predicted = aeroloop.read_run("run.h5"), aeroloop.read_run("predicted.h5")
    np.testing.assert_array_equal(run.cp[:], expected["run"])
    np.testing.assert_array_equal(predicted.cp[:], expected["pod_linear"])
    assert (run.predicted_from, predicted.predicted_from) == (None, 32)
    assert (run.q.shape, run.surface.modes.shape[0]) == ((60, 2), 2)


def test_modes(expected):
    modes = aeroloop.spline_modes("modes.h5", "run.h5")
    np.testing.assert_allclose(modes.shapes, expected["modes"], atol=1e-9)
    assert (modes.frequencies.tolist(), modes.masses.tolist()) == ([2.5], [3])


@pytest.mark.parametrize("name", ["pod_linear", "hybrid_rom", "hybrid_rom_plain"])
def test_pressure_models(expected, name):
    run = aeroloop.predict(f"models/{name}.h5", "run.h5", out="predicted.h5")
    np.testing.assert_allclose(run.cp[:], expected[name], atol=1e-4)


def test_the_paper_preset(expected):
    Path("paper.h5").write_bytes(
        lzma.decompress(Path("models/hybrid_rom_paper.h5.xz").read_bytes())
    )
    answer = aeroloop.load_model("paper.h5").predict(aeroloop.read_run("run.h5").excerpt(0, 35))
    np.testing.assert_allclose(answer.values["cp"][:], expected["hybrid_rom_paper"], atol=1e-4)


@pytest.mark.parametrize("name", OF_TABLES)
def test_table_models(expected, name):
    frame = aeroloop.predict(f"models/{name}.h5", "designs.csv")
    found = frame[["mass", "factor", "mass_std", "factor_std"]].to_numpy(float)
    np.testing.assert_allclose(found, expected[name], rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize("name", ["auto", "pod_linear"])
def test_a_model_is_still_replaced_by_one_of_its_kind(expected, name):
    aeroloop.load_model(f"models/{name}.h5").save(f"models/{name}.h5")
    with pytest.raises(aeroloop.InputError, match="left as it is"):
        aeroloop.load_model(f"models/{name}.h5").save(
            "models/hybrid_rom.h5" if name == "auto" else "models/svr.h5"
        )
