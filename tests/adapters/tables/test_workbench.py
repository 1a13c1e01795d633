import numpy as np
import pytest

from aeroloop import InputError, read_table

EXPORT = """# 
# 03/14/2026 09:26:53
# The parameters defined in the project are:
# ,P1 - t_skin [mm],P3 - n_ribs,P7 - Mass, total [kg s^-1]
# 
# The following header line defines the name of the columns by reference to the parameters.
Name,P7,P1,P3
DP 0,10485.123456789012,12.5,11
DP 1,,2.5,10
"""  # noqa: W291
NOTICE = "# A non parametric change occurred and invalidated design point results.\n# 1/2/2026\n"
CHANGE = """# Parameters have been added and/or removed.
# ,P1 - t_skin [mm],P9 - Größe
Name,P9,P1
"""


@pytest.fixture
def read(tmp_path):
    def call(text, **options):
        (tmp_path / "points.csv").write_text(text, encoding="utf-8-sig", newline="\r\n")
        return read_table(tmp_path / "points.csv", **options)

    return call


def test_an_export_takes_labels_and_units_from_its_legend(read):
    table = read(EXPORT)
    assert list(table.frame) == ["Name", "Mass, total", "t_skin", "n_ribs"]
    assert table.units == {"t_skin": "mm", "Mass, total": "kg s^-1"}
    assert table.aliases["P7"] == "Mass, total"
    np.testing.assert_array_equal(table.frame["Mass, total"], [10485.123456789012, np.nan])


def test_the_older_legend_wraps_over_lines(read):
    table = read(
        "# P1 - WB_B [mm], P2 - WB_D [mm],\n# P3 - WB_L\nName, P1, P2, P3\nDP 0, 2, 5, 100\n"
    )
    assert table.frame.iloc[0].to_dict() == {"Name": "DP 0", "WB_B": 2, "WB_D": 5, "WB_L": 100}


def test_a_log_drops_and_counts_rows_before_the_last_notice(read):
    log = EXPORT + NOTICE + "DP 0,1,2,3\n" + NOTICE + "DP 0,4,5,6\n"
    table = read(log)
    assert table.frame["t_skin"].tolist() == [5]
    assert "Left out 3 rows" in table.notes[0]
    assert len(read(log, invalidated=True).frame) == 4


def test_a_log_that_ends_with_a_notice_has_no_valid_rows(read):
    with pytest.raises(InputError, match="only 2 invalidated design points"):
        read(EXPORT + NOTICE)


def test_blocks_are_joined_by_parameter(read):
    table = read(EXPORT + CHANGE + "DP 0,7,8\n")
    assert table.frame["t_skin"].tolist() == [12.5, 2.5, 8]
    np.testing.assert_array_equal(table.frame["Größe"], [np.nan, np.nan, 7])


def test_a_parameter_whose_unit_changes_is_not_mixed(read):
    frame = read(EXPORT + CHANGE.replace("[mm]", "[m]") + "DP 0,7,0.008\n").frame
    np.testing.assert_array_equal(frame["P1 - t_skin [m]"], [np.nan, np.nan, 0.008])


def test_an_export_saved_again_by_a_german_spreadsheet(read):
    table = read("# ;;\n# ;P1 - t [mm];P2 - m [kg]\nName;P1;P2\nDP 0;1,5;20,25\n")
    assert table.frame[["t", "m"]].to_numpy().tolist() == [[1.5, 20.25]]
