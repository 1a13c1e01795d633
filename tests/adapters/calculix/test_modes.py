"""The layouts of CalculiX's results. integration/test_modes.py runs the program itself."""

import pytest

from aeroloop import InputError
from aeroloop.io.loading import read_modes

FRD = f"""    1C
    2C{2:30}{1:38}
 -1         1 0.00000E+00 0.00000E+00 0.00000E+00
 -1         7 0.00000E+00 2.00000E+00 0.00000E+00
 -3
    1PGM                1.000000E+00
    1PMODE                         3
  100CL  101 4.530235466           2                     2    1MODAL      1
 -4  DISP        4    1
 -5  D1          1    2    1    0
 -5  D2          1    2    2    0
 -5  D3          1    2    3    0
 -5  ALL         1    2    0    0    1ALL
 -1         1 0.00000E+00 0.00000E+00 0.00000E+00
 -1         7 0.00000E+00-2.50000E-01-1.96929E-01
 -3
 9999
"""
DAT = """
     E I G E N V A L U E   O U T P U T
      3   0.8102169E+03   0.2846431E+02   0.4530235E+01   0.0000000E+00
                    E I G E N V A L U E    N U M B E R     3
 displacements (vx,vy,vz) for set NALL and time  0.1000000E+01
         1  1.000000-120  0.000000E+00  0.000000E+00
         7  0.000000E+00 -2.500000E-01 -1.969290E-01
"""


@pytest.fixture
def read(tmp_path):
    def read(text, deck="*node, nset=all\n1, 0, 0, 0\n** tip\n7, 0, 2.\n"):
        (tmp_path / "job.inp").write_text(deck)
        (tmp_path / "job").write_text(text)
        return read_modes(tmp_path / "job")

    return read


@pytest.mark.parametrize("text", [FRD, DAT, FRD.replace("\n", "\r\n")], ids=["frd", "dat", "crlf"])
def test_results_under_any_name(read, text):
    modes = read(text)
    assert (*modes.labels, *modes.frequencies, *modes.masses) == pytest.approx([3, 4.530235, 1])
    assert modes.translations[0, 1].tolist() == [0, -0.25, -0.196929]
    assert modes.points[1].tolist() == [0, 2, 0]


@pytest.mark.parametrize("text", [FRD[:-6], FRD[:-20], DAT[:-3]], ids=["end", "row", "dat"])
def test_a_file_that_is_cut_short_is_refused(read, text):
    with pytest.raises(InputError, match="cut short"):
        read(text)


def test_nodes_that_the_deck_moves_are_refused(read):
    with pytest.raises(InputError, match=r"\*INSTANCE"):
        read(DAT, "*Node\n1,0,0,0\n7,0,2,0\n*Instance, name=A, part=A\n5., 0., 0.\n")
