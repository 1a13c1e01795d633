import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aeroloop import InputError, load, read_table
from aeroloop_adapters.tables import TableSettings, layout, source

CLEAN = "skin,mass\n1.5,10485.25\n2.25,-980.5\n"
NUMBERS = {"skin": [1.5, 2.25], "mass": [10485.25, -980.5]}


@pytest.fixture
def read(tmp_path):
    def call(text, encoding="utf-8", name="table.csv", **options):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_table(tmp_path / name, **options)

    return call


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", "   "),
        CLEAN.replace("\n", ",,\n\n,,,\n"),
        "skin;mass\n1,5;10485,25\n2,25;-980,5\n",
        "skin mass\n1,5 10485,25\n2,25 -980,5\n",
        "sep=;\nskin;mass\n1,5;10.485,25\n2,25;\u2212980,5\n",
        'skin,mass\n1.5,"10,485.25"\n2.25,-980.5\n',
        "skin,mass\n1.5 mm,10 485.25\n2.25 mm,-980.5\n",
        "skin mass\n0.15D+01 1.048525D4\n2.25 -980.5\n",
        "Sizing results, March\n\n" + CLEAN + "Total,9504.75\n",
        "Wing,\n" + CLEAN + "exported by hand,\n",
        "# skin mass\n1.5 10485.25\n2.25 -980.5\n",
        'TITLE="A run"\nVARIABLES= "skin" "mass"\n\n 1.5 10485.25\n 2.25 -980.5\n',
        'variables = "skin"\n"mass"\nzone t = "a"\ni=2, f=point\n1.5 10485.25\n2.25 -980.5\n',
        'VARIABLES = skin, mass\nZONE T="a"\n1.5 10485.25\nZONE T="b"\n2.25 -980.5\n',
        "skin mass\n 0.150E+01 0.1048525E+05\n 0.225E+01-0.9805E+03\n",
        "skin [mm] mass (kg)\n1.5 10485.25\n2.25 -980.5\n",
        "skin,mass\nplies,lbm\n1.5,10485.25\n2.25,-980.5\n",
        CLEAN + "Average,4752.4\nMin,-980.5\nMax,10485.25\nStdDev,8107.5\n",
        "skin,mass\nmm,kg\n1.5,10485.25\n2.25,-980.5\n",
        "skin,mass\n1.5,10485.25\nskin,mass\n2.25,-980.5\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert read(text).frame.to_dict("list") == NUMBERS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_letters_survive_each_usual_encoding(read, encoding):
    table = read("Höhe [µm],a\n1,2\n3,4\n", encoding)
    assert table.units == {"Höhe": "µm"}


@pytest.mark.parametrize(("name", "encoding"), [("толщина", "cp1251"), ("厚度", "gbk")])
def test_another_alphabet_is_refused_unless_it_is_unicode(read, name, encoding):
    text = f"{name};b\n1;2\n3;4\n"
    assert name in read(text).frame
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read(text, encoding)


@pytest.mark.parametrize("name", ["results", "results.log", "results.xls"])
def test_a_table_is_known_by_its_contents(read, name):
    assert read(CLEAN, name=name).frame.to_dict("list") == NUMBERS


DESIGNS = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (12, 3)), columns=list("abc"))


@pytest.mark.parametrize("statistics", [["mean"], ["sum"], ["mean", "min", "max", "std"]])
@pytest.mark.parametrize("label", ["", "Keskiarvo"])
def test_summaries_are_known_by_their_values_and_counted(read, statistics, label):
    closing = DESIGNS.agg(statistics).rename(lambda _: label)
    table = read(pd.concat([DESIGNS.rename("D{}".format), closing]).round(3).to_csv())
    assert len(table.frame) == 12
    assert f"sum up the others: {len(statistics)} (line 14" in table.notes[0]


def test_designs_that_resemble_summaries_are_kept(read):
    assert len(read("case,load\nnominal,2\nmean,5\ngust,3\nmin,1\nmax,9\n").frame) == 5
    plan = [(a, b, a + b) for a in (1, 2, 3) for b in (1, 2, 3)]
    for last in [(2, 2, 4), (3, 3, 6)]:
        text = pd.DataFrame([*plan, last], columns=list("abc")).to_csv(index=False)
        assert len(read(text).frame) == 10


def test_rows_that_begin_like_comments_are_counted(read):
    table = read("name,a\n#2 rerun,2\nbase,1\n# checked\n% thinner,4\nlast,5\n")
    assert "2 (line 2, 5)" in table.notes[0]


def test_points_that_may_part_thousands_need_the_decimal_mark(read):
    text = "ribs;load\n3;950\n4;1.250\n"
    for separator in ";\t":
        with pytest.raises(InputError, match=r"'1\.250' in 'load' may be 1\.25 or 1250"):
            read(text.replace(";", separator))
    assert read(text, decimal=",").frame["load"].tolist() == [950, 1250]
    assert read(text + "5;1.250.000\n").frame["load"].tolist() == [950, 1250, 1_250_000]
    assert read(text + "5;0.500\n").frame["load"].tolist() == [950, 1.25, 0.5]


def test_too_many_cells_are_refused_before_the_text_is_read(read, monkeypatch):
    for module in (source, layout):
        monkeypatch.setattr(module, "MOST_CELLS", 5)
    monkeypatch.delattr(source, "text_block")
    with pytest.raises(InputError, match="over 5 cells"):
        read(CLEAN)


def test_units_come_from_brackets_or_a_row_of_their_own(read):
    assert read("t [mm],log10(z),q[1]\n1,2,3\n").units == {"t": "mm"}
    assert read("t,m,n\n[mm],(kg),-\n1,2,3\n").units == {"t": "mm", "m": "kg"}


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "#DIV/0!", "-", "failed", "*****"])
def test_an_empty_result_is_nan_even_in_the_first_row(read, cell):
    frame = read(f"a,b\n1,{cell}\n2,5\n3,6\n").frame
    np.testing.assert_array_equal(frame, [[1, np.nan], [2, 5], [3, 6]])


def test_a_table_without_a_header_keeps_its_first_row(read):
    table = read("1 2\n3 4\n", name="table.dat")
    assert table.frame.to_dict("list") == {"column_1": [1, 3], "column_2": [2, 4]}


def test_whole_numbers_before_a_comma_and_a_space_are_not_decimals(read):
    table = read('"id","x","y"\n0, 0, 0.01\n1, 1, 0.02\n2, 0, 0.03\n')
    assert table.frame.to_dict("list") == {"id": [0, 1, 2], "x": [0, 1, 0], "y": [0.01, 0.02, 0.03]}


def test_a_stray_word_makes_text_and_is_pointed_out(read):
    table = read("a,b\n1,2\n2,about 3\n3,4\n4,5\n")
    assert "line 3 holds 'about 3'" in table.notes[0]


def test_a_number_that_reads_two_ways_needs_the_decimal_mark(read):
    text = 'a,b\n1,"1,234"\n2,"5,678"\n'
    with pytest.raises(InputError, match=r"line 2: '1,234' in 'b' may be 1234 or 1\.234"):
        read(text)
    assert read(text, decimal=",").frame["b"].tolist() == [1.234, 5.678]
    assert read(text, decimal=".").frame["b"].tolist() == [1234, 5678]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3 has 3 cells and the header has 2"),
        ("a b c\n1 2 3\n4 5\n6 7 8\n", "line 3 has 2 cells"),
        ("a,b\n1,2\n3,4\nb,a\n5,6\n", "line 4 has text in every column"),
        ("a,b\n", "no rows of numbers"),
        ("a,b\n1,\0\0\0", "not text"),
    ],
)
def test_a_broken_table_names_the_file_and_the_cause(read, text, cause):
    with pytest.raises(InputError, match=f"table.csv: .*{cause}"):
        read(text)


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(source, "MOST_BYTES", 10)
    with pytest.raises(InputError, match="over 10 bytes"):
        read(CLEAN)


def test_several_files_join_only_if_their_columns_agree(tmp_path):
    files = [tmp_path / name for name in ("a.csv", "b.csv", "c.csv")]
    for path, text in zip(files, ["t [mm],m\n1,2", "m;t [mm]\n4;3", "t [in],m\n1,2"], strict=True):
        path.write_text(text)
    assert load(files[:2]).frame.to_dict("list") == {"t": [1, 3], "m": [2, 4]}
    with pytest.raises(InputError, match="differ in the column or unit of t"):
        load(files)


def test_a_workbook_gives_its_largest_sheet_or_the_one_asked_for(tmp_path):
    book = openpyxl.Workbook()
    for row in [["a", "b"], [1.234, 2]]:
        book.active.append(row)
    results = book.create_sheet("Results")
    for row in [
        ["Study 7"],
        [],
        [None, "skin", "mass"],
        [None, 1.5, 10485.25],
        [None, 2.25, -980.5],
    ]:
        results.append(row)
    book.save(tmp_path / "book.xlsx")
    table = read_table(tmp_path / "book.xlsx")
    assert table.frame.to_dict("list") == NUMBERS
    assert "'Results'" in table.notes[0]
    assert read_table(tmp_path / "book.xlsx", sheet="Sheet").frame["a"].tolist() == [1.234]


@pytest.mark.parametrize(("name", "cause"), [("old.xls", "as xlsx"), ("bad.xlsx", "damaged")])
def test_an_unreadable_spreadsheet_says_what_to_save(read, name, cause):
    with pytest.raises(InputError, match=cause):
        read("not a workbook", name=name)


finite = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(st.tuples(finite, finite), min_size=1, max_size=6), st.sampled_from(",;\t |"))
def test_any_numbers_come_back_exactly(tmp_path_factory, rows, separator):
    path, frame = tmp_path_factory.mktemp("any") / "t.csv", pd.DataFrame(rows, columns=["a", "b"])
    frame.to_csv(path, sep=separator, index=False)
    np.testing.assert_array_equal(source.TableSource(TableSettings()).read([path]).frame, frame)


@given(st.text('12.,; \t\n"#eP-[]a', max_size=40))
def test_any_text_gives_a_table_or_an_input_error(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("any") / "t.csv"
    path.write_text(text)
    try:
        outcome = len(source.TableSource(TableSettings()).read([path]).frame)
    except InputError as error:
        outcome = str(error).startswith(str(path))
    assert outcome
