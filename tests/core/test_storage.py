import h5py
import numpy as np
import pytest

from aeroloop import InputError
from aeroloop.base.hashing import digest
from aeroloop.execution.folder import claim_folder
from aeroloop.io.storage import read_tree, write_tree
from aeroloop.io.writing import atomic


def test_a_tree_comes_back_whole(tmp_path):
    tree = {
        "a/b": [1, 2.5, None, "é"],
        "deep": {"x": np.arange(6.0).reshape(2, 3), "none": np.zeros(0)},
    }
    write_tree(tmp_path / "t.h5", "model", tree)
    np.testing.assert_equal(read_tree(tmp_path / "t.h5", "model"), tree)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "kept.txt"
    with atomic(path, "note") as scratch:
        scratch.write_text("old")

    def write():
        with atomic(path, "note") as scratch:
            scratch.write_text("half")
            raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        write()
    assert [file.read_text() for file in tmp_path.glob("*.txt")] == ["old"]


def test_a_newer_or_damaged_file_is_refused(tmp_path):
    path = tmp_path / "t.h5"
    write_tree(path, "model", {"x": np.full(5000, 7.0)})
    whole = path.read_bytes()
    path.write_bytes(whole[:-100])
    with pytest.raises(InputError, match="truncated"):
        read_tree(path, "model")
    path.write_bytes(whole.replace(np.float64(7).tobytes(), np.float64(8).tobytes(), 1))
    with pytest.raises(InputError, match="damaged"):
        read_tree(path, "model")
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(InputError, match="Upgrade aeroloop"):
        read_tree(path, "model")


def test_a_path_is_hashed_by_its_contents(tmp_path):
    for name, text in {"a": "same", "b": "same", "c": "other"}.items():
        (tmp_path / name).write_text(text)
    assert digest([tmp_path / "a"]) == digest([tmp_path / "b"]) != digest([tmp_path / "c"])


def test_a_folder_takes_one_study_and_one_process(tmp_path):
    with claim_folder(tmp_path, {"seed": 0}), pytest.raises(InputError, match="in use"):
        claim_folder(tmp_path, {"seed": 0}).__enter__()
    with pytest.raises(InputError, match="differs in: seed"):
        claim_folder(tmp_path, {"seed": 1}).__enter__()


def test_results_that_we_did_not_write_are_left_alone(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match=r"report\.html holds other data"):
        claim_folder(tmp_path, {}).__enter__()


def test_a_large_array_stays_on_disk_until_it_is_read(tmp_path):
    rows = np.arange(40.0).reshape(10, 4)
    write_tree(tmp_path / "t.h5", "call", {"large": rows, "small": rows[0]})
    tree = read_tree(tmp_path / "t.h5", "call", largest=10)
    assert [isinstance(tree[name], np.ndarray) for name in ("large", "small")] == [False, True]
    assert tree["large"].shape == rows.shape
    np.testing.assert_array_equal(tree["large"][3:7], rows[3:7])


def test_what_a_killed_run_had_half_written_is_cleared_away(tmp_path):
    with claim_folder(tmp_path, {}):
        (tmp_path / "fields").mkdir()
        for name in ("whole.h5", ".partial-1234-half.h5"):
            (tmp_path / "fields" / name).touch()
    with claim_folder(tmp_path, {}):
        assert [path.name for path in tmp_path.glob("fields/*")] == ["whole.h5"]
