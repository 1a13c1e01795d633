"""Buffet loads by force summation, against the stresses of the shell model in the same motion."""

import numpy as np
import pandas as pd
import pytest

import aeroloop
from aeroloop.data.quads import STRESS_POINTS
from aeroloop_adapters.fe.solution import von_mises
from aeroloop_adapters.fe.source import ModelSettings
from aeroloop_adapters.shell.analysis import Analysis
from aeroloop_adapters.shell.structure import Discretisation
from tests.adapters.wing.toy_wing import TOY
from tests.core.buffet import cantilever

WING = TOY | {
    "planform": {"semi_span": 6000, "root_chord": 2000, "tip_chord": 2000, "sweep": 0},
    "ribs": {"stations": [0, 0.2, 0.4, 0.6, 0.8, 1], "section_breaks": [3], "flange": 50},
    "mesh": {"density": 0.5, "per_bay": 4},
    "cases": {},
}
MODES = 3


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    """Thin air and little damping let the first mode resonate, so that its stresses are all."""
    registry = aeroloop.Registry.installed()
    registry.register(cantilever, "cantilever")
    study = {
        "solver": {"plugin": "cantilever"},
        "surrogate": {"plugin": "pod_linear"},
        "excitation": {"steps": 1200},
        "scale": {"chord": 2, "speed": 100},
        "modes": {"plugin": "shell_fe", "settings": WING | {"count": MODES}, "axes": "x,z,y"},
        "response": {"dynamic_pressures": 100, "damping": 0.002, "max_steps": 6000},
        "loads": {"stations": [0.2, 0.3, 0.4], "cases": 2},
    }
    return aeroloop.run(study, out=tmp_path_factory.mktemp("wing"), registry=registry)


def analysed(**more):
    source = ModelSettings(**WING, **more).source(loaded=bool(more))
    sized = source.model(source.refinement(1)).sized({})
    analysis = Analysis(Discretisation(sized.model), sized)
    analysis.solve(MODES, buckling=False)
    return analysis


@pytest.fixture(scope="module")
def motion(outcome):
    """The history, the shell's stresses for a unit amplitude of each mode, and the amplitudes."""
    history = pd.read_csv(outcome.folder / outcome.summary["responses"][0]["loads"]["history"])
    analysis = analysed()
    stresses = analysis.structure.assembly.stresses(analysis.modes, analysis.sized.thickness)
    signs = np.sign([mode.flat[abs(mode).argmax()] for mode in analysis.found.modes])
    trained = aeroloop.load_model(outcome.folder / "model.h5").domain.surface.modes
    q = history.filter(like="displacement").to_numpy() / np.linalg.norm(trained, axis=2).max(axis=1)
    # From unit masses in tonnes and millimetres to unit masses in kilograms and metres.
    return history, analysis.sized, stresses * signs * np.sqrt(1e3), q


def test_the_summed_bending_moment_is_the_one_that_the_stresses_carry(motion):
    history, sized, stresses, q = motion
    quads, at = sized.model.quads, (STRESS_POINTS, STRESS_POINTS)
    places, along = quads.shapes(*at) @ quads.points[quads.cells], quads.frames(*at)[..., 1]
    xx, yy, xy = np.moveaxis(stresses.mean(axis=2), 2, 0)
    a, b = along[..., 0, None], along[..., 1, None]
    volumes = np.linalg.norm(quads.normals(*at), axis=-1) * sized.thickness[:, None]
    in_bay = abs(places[..., 1] - 1800) < 600
    arms = -volumes * in_bay * places[..., 2] / 1200 / 1e3
    carried = q @ np.einsum("ep,epm->m", arms, xx * a**2 + yy * b**2 + 2 * xy * a * b)
    summed = history.filter(like="bending_0.").to_numpy() @ [1 / 6, 4 / 6, 1 / 6]
    assert summed.std() == pytest.approx(carried.std(), rel=0.02)
    assert np.corrcoef(summed, carried)[0, 1] > 0.99


@pytest.mark.parametrize("kind", ["table", "nastran"])
def test_a_load_case_gives_the_stresses_of_the_motion_at_its_peak(outcome, motion, kind):
    history, _, stresses, q = motion
    cases = outcome.summary["load_cases"]
    root = history["bending_0 [N m]"] - history["bending_0 [N m]"].mean()
    peak = cases["cases"][0]["fluctuating"]["bending"]
    moving = stresses @ (q - q.mean(axis=0))[root.argmax()] * peak / root.max()
    static = analysed(loads=outcome.folder / cases["files"]["fluctuating"][kind]).found.stresses[0]
    gap = np.linalg.norm(static - moving) / np.linalg.norm(moving)
    assert gap < 0.1
    assert von_mises(static).max() == pytest.approx(von_mises(moving).max(), rel=0.05)
