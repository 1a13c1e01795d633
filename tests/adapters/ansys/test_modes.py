import struct
import sys
from pathlib import Path

import numpy as np
import pytest

from aeroloop import InputError
from aeroloop.io.loading import read_modes
from aeroloop_adapters.ansys.modes import HEADER, HEADER_START, in_global_axes


@pytest.fixture
def example():
    """The modal run of a bar that comes with ANSYS's reader."""
    return Path(pytest.importorskip("ansys.mapdl.reader.examples").rstfile)


def changed(example, path, **words):
    content = bytearray(example.read_bytes())
    for name, value in words.items():
        struct.pack_into("<i", content, HEADER_START + 4 * HEADER[name], value)
    path.write_bytes(content)
    return path


def test_a_real_result_file_under_any_name(example, tmp_path):
    from ansys.mapdl.reader import read_binary

    modes = read_modes(changed(example, tmp_path / "job"))
    assert modes.frequencies[:3] == pytest.approx([7366.495, 7366.495, 11504.895])
    result = read_binary(example)
    np.testing.assert_allclose(modes.translations[4], result.nodal_solution(4)[1], atol=1e-12)
    np.testing.assert_array_equal(modes.points, result.mesh.nodes)
    assert modes.masses.tolist() == [1] * 6


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"kan": 0}, "only static"),
        ({"kan": 1}, "only buckling"),
        ({"kan": 3}, "only a response"),
        ({"cpxrst": 1}, "only complex"),
        ({"nSector": 12}, "one sector"),
        ({"Glbnnod": 900}, "one process's part"),
    ],
)
def test_other_results_are_named(example, tmp_path, words, message):
    with pytest.raises(InputError, match=message):
        read_modes(changed(example, tmp_path / "a.rst", **words))


@pytest.mark.parametrize("kept", [100, 5000, 400_000])
def test_a_file_that_is_cut_short_is_refused(example, tmp_path, kept):
    (tmp_path / "a.rst").write_bytes(example.read_bytes()[:kept])
    with pytest.raises(InputError, match="cut short"):
        read_modes(tmp_path / "a.rst")


def test_the_missing_extra_is_named(example, monkeypatch):
    monkeypatch.setitem(sys.modules, "ansys.mapdl.reader.rst", None)
    with pytest.raises(InputError, match=r"aeroloop\[ansys\]"):
        read_modes(example)


def test_translations_and_rotations_leave_the_nodes_axes():
    # A quarter turn about z puts x on y. One about that new x then puts y on z.
    turned = in_global_axes(np.array([[1.0, 0, 0, 0, 1, 0]]), np.array([[90.0, 90, 0]]))
    np.testing.assert_allclose(turned, [[0, 1, 0, 0, 0, 1]], atol=1e-12)
