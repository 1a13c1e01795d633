import struct

import numpy as np
import pytest

from aeroloop import InputError
from aeroloop.io.loading import read_modes

STATIC, MODES, BUCKLING, COMPLEX = (1, 1), (2, 7), (8, 7), (9, 1007)
# Node 2 has its results in a system whose y is the basic -z.
GEOMETRY = [
    [2101, 21, 8, 7, 1, 2, 0, *[0.0] * 4, 1.0, 0.0, 1.0, 0.0, 0.0],
    [4501, 45, 1, 1, 0, 0.0, 0.0, 0.0, 0, 0, 0, 2, 0, 0.0, 2.0, 0.0, 7, 0, 0],
]


def shape(codes, y=0.0, z=0.0):
    header = [10 * codes[0] + 1, codes[1], 0, 1, 1, (10 * np.pi) ** 2, 0, 0, 1, 8, *[0] * 136]
    return [header, [11, 1, *[0.0] * 6, 21, 1, 0.0, y, z, *[0.0] * 3, 31, 2, *[9.0] * 6]]


def op2(tables, order="<", size=4, version=False):
    def block(data):
        return struct.pack(f"{order}i", len(data)) + data + struct.pack(f"{order}i", len(data))

    def words(values):
        types = [f"{order}{'f' if isinstance(v, float) else 'i'}{size}" for v in values]
        return b"".join(np.array(v, t).tobytes() for v, t in zip(values, types, strict=True))

    def keys(*values):
        return b"".join(block(words([value])) for value in values)

    def record(data):
        # Long records are written in several blocks.
        parts = [data[at : at + 20 * size] for at in range(0, len(data), 20 * size)]
        return b"".join(keys(len(part) // size) + block(part) for part in parts)

    content = b""
    for name, records in {"GEOM1": GEOMETRY, **tables}.items():
        label = b"".join(f"{name:8}"[at : at + 4].encode().ljust(size) for at in (0, 4))
        content += record(label) + record(words([0] * 6)) * version + keys(-1)
        for n, data in enumerate([words([0] * 7), label, *map(words, records)], 2):
            content += record(data) + keys(-n, 1, 0)
        content += keys(0)
    return content + keys(0)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "fort.12").write_bytes(content)
        return read_modes(tmp_path / "fort.12", **options)

    return read


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("size", [4, 8])
@pytest.mark.parametrize("version", [False, True])
def test_every_framing(read, order, size, version):
    modes = read(op2({"OUGV1": shape(MODES, y=-1.0)}, order, size, version))
    assert modes.frequencies == pytest.approx([5])
    assert modes.points.tolist() == [[0, 0, 0], [0, 2, 0]]
    assert modes.translations.tolist() == [[[0, 0, 0], [0, 0, 1]]]


@pytest.mark.parametrize(
    "tables",
    [
        {"OUGV1": shape(STATIC, y=3.0), "OPHIG": shape(MODES, y=-1.0)},
        {"BOPHIG": shape(MODES, z=1.0), "BOUGV1": shape(COMPLEX, y=3.0)},
        {"OUGV1": shape(BUCKLING, y=3.0) + shape(MODES, y=-1.0), "BOPHIG": shape(MODES, z=1.0)},
        {"RADCONS": shape(MODES, y=3.0), "MYMODES": shape(MODES, y=-1.0)},
    ],
)
def test_tables_are_chosen_by_what_they_hold(read, tables):
    assert read(op2(tables)).translations[:, 1].tolist() == [[0, 0, 1]]


@pytest.mark.parametrize(
    ("codes", "held"),
    [(STATIC, "static"), (BUCKLING, "buckling"), (COMPLEX, "complex"), ((6, 1), "a response")],
)
def test_other_results_are_named(read, codes, held):
    with pytest.raises(InputError, match=f"holds only {held}"):
        read(op2({"OUGV1": shape(codes, z=1.0)}))


@pytest.mark.parametrize("lost", [13, 24, 60, 61, 300])
def test_a_file_that_is_cut_short_is_refused(read, lost):
    with pytest.raises(InputError, match="cut short"):
        read(op2({"OUGV1": shape(MODES, z=1.0)})[:-lost])
