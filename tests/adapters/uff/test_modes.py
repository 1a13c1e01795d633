import numpy as np
import pytest
import pyuff

import aeroloop
from aeroloop import InputError
from aeroloop.io.loading import read_modes


def test_a_universal_file_written_by_pyuff(tmp_path):
    nodes = {"type": 15, "node_nums": [3, 1], "def_cs": [0, 0], "disp_cs": [0, 0], "color": [1, 1]}
    nodes |= {"x": [3.0, 1.0], "y": [0.0, 0.0], "z": [0.0, 0.0]}
    shape = {"type": 55, "analysis_type": 2, "data_ch": 2, "spec_data_type": 8, "data_type": 2}
    shape |= {"n_data_per_node": 3, "load_case": 1, "mode_n": 2, "freq": 7.5, "modal_m": 4.0}
    shape |= {
        "node_nums": np.array([1, 3]),
        **{f"r{n}": n * np.array([1.0, 3.0]) for n in (1, 2, 3)},
    }
    path = tmp_path / "a.unv"
    pyuff.UFF(str(path)).write_sets([nodes, shape], "overwrite")
    modes = read_modes(path)
    assert modes.translations[0, :, 2].tolist() == (3 * modes.points[:, 0]).tolist()
    assert (modes.frequencies.tolist(), modes.masses.tolist()) == ([7.5], [4])
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="cut short"):
        read_modes(path)


def data_set(kind, *records):
    def field(value):
        return f"{value:13.5e}" if isinstance(value, float) else f"{value:10}"

    return "".join(
        f"{line}\n"
        for line in ["    -1", f"{kind:6}", *("".join(map(field, r)) for r in records), "    -1"]
    )


def nodes(placed_in=0, moves_in=0):
    return data_set(15, [1, 0, 0, 8, 0.0, 0.0, 0.0], [2, placed_in, moves_in, 8, 2.0, 90.0, 0.0])


def shape(first, second, analysis=2, facts=(5.0, 1.0)):
    kind = [1, analysis, 2, 8, 2 if len(first) == 3 else 5, 3]
    reals = [*facts, *[0.0] * (6 - len(facts))]
    return data_set(55, *[["NONE"]] * 5, kind, [2, 6, 1, 1], reals, [1], first, [2], second)


def system(number, kind, reference, on_x, in_xz):
    return data_set(18, [number, kind, reference, 8, 1], ["A"], [0.0] * 3 + on_x, in_xz)


ALONG_X = shape([0.0] * 3, [1.0, 0.0, 0.0])
X_IS_UP = system(4, 0, 0, [0.0, 0.0, 1.0], [-1.0, 0.0, 1.0])
CYLINDER = system(5, 1, 4, [0.0, 1.0, 0.0], [0.0, 0.0, 1.0])


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "test").write_text(text)
        return read_modes(tmp_path / "test", **options)

    return read


def test_local_axes_are_applied_from_the_file_or_its_geometry(read, tmp_path):
    assert read(X_IS_UP + nodes(0, 4) + ALONG_X).translations[0, 1].tolist() == [0, 0, 1]
    (tmp_path / "nodes.unv").write_text(X_IS_UP + nodes(0, 4))
    assert read(ALONG_X, geometry=tmp_path / "nodes.unv").translations[0, 1].tolist() == [0, 0, 1]


def test_a_node_in_a_cylindrical_system_within_another(read):
    # The cylinder's axis is the global -x and its angle starts at y, so 90 degrees is -z.
    modes = read(X_IS_UP + CYLINDER + nodes(5, 5) + ALONG_X)
    np.testing.assert_allclose(modes.points[1], [0, 0, -2], atol=1e-12)
    np.testing.assert_allclose(modes.translations[0, 1], [0, 0, -1], atol=1e-12)


def test_only_the_global_system_may_be_left_undefined(read):
    assert read(nodes(1, 1) + ALONG_X).translations[0, 1].tolist() == [1, 0, 0]
    with pytest.raises(InputError, match="system 4 is used but not defined"):
        read(nodes(0, 4) + ALONG_X)


def test_a_damped_mode_that_moves_in_phase_is_read_once(read):
    pair = (
        shape([0.0] * 4 + [0.0, s], [0.0] * 4 + [0.02, 2 * s], 3, (-0.314159, 31.4159 * s))
        for s in (1.0, -1.0)
    )
    modes = read("".join(pair))
    assert modes.frequencies == pytest.approx([5], rel=1e-4)
    np.testing.assert_allclose(abs(modes.translations[0, :, 2]), [1, 2], rtol=1e-3)


@pytest.mark.parametrize(
    ("text", "held"),
    [
        (shape([0.0] * 3, [1.0] * 3, 6), "buckling"),
        (shape([0.0] * 3, [1.0] * 3, 1), "static"),
        (shape([0.0] * 4 + [1.0, 0.0], [0.0] * 5 + [1.0], 3, (-1.0, 30.0)), "complex"),
    ],
)
def test_other_results_are_named(read, text, held):
    with pytest.raises(InputError, match=f"holds only {held}"):
        read(nodes() + text)


def test_the_stated_units_reach_the_surface(tmp_path):
    units = data_set(164, [5, "mm (milli-newton)"], [1e3, 1e3, 1.0], [273.15])
    (tmp_path / "a.unv").write_text(units + nodes() + ALONG_X)
    line = aeroloop.Surface(np.array([[0, 0, 0], [0.002, 0.09, 0]]), np.empty((0, 3), int))
    result = aeroloop.spline_modes(tmp_path / "a.unv", line)
    assert (*result.peaks, *result.masses) == pytest.approx([1e-3, 1e-6])


@pytest.mark.parametrize("ending", ["  \n", " " * 40 + "\r\n", "\r"])
def test_line_endings_and_padding_do_not_matter(read, ending):
    text = X_IS_UP.replace("\n", ending) + nodes(0, 4) + ALONG_X.replace("\n", ending)
    assert read(text).translations[0, 1].tolist() == [0, 0, 1]
