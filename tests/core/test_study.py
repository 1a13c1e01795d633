import pytest

from aeroloop.report.blocks import Grid, Section, Text
from aeroloop.report.page import render
from aeroloop.studies.study_file import open_study


def test_the_command_line_is_laid_over_the_file(tmp_path):
    path = tmp_path / "s.toml"
    path.write_text(
        '\ufeff[data]\r\n[surrogate]\r\nplugin = "hybrid_rom"\r\nsteps = 5\r\n', "utf-8"
    )
    study = open_study(path, ["pod_linear"], {"surrogate.rank": 4})
    assert study.entry.plugin.name == "buffet"
    assert study.tables["surrogate"] == {"plugin": "pod_linear", "rank": 4}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[data]\ntrian = []", "data: unknown key 'trian'. Did you mean 'train'?"),
        ("[Data]\ntrain = 'a.h5'", "Did you mean 'data'?"),
        ("[data]\ntrain = 'a.h5'\n[surrogate]\nstep = 3", "Did you mean 'steps'?"),
        ("[data]\nmax_error = 0,5", "not valid TOML"),
        ("[data]\ntrain = 'a.h5'", "a.h5"),
        ("[data]\ntrain = 'a.h5'\n[surrogate]\nplugin = 'gpr'", "is for sizing studies"),
    ],
)
def test_a_faulty_study_gets_one_message_and_writes_nothing(cli, tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text)
    result = cli("run", "s.toml")
    assert result.status == 2
    assert message in result.err
    assert len(result.err.splitlines()) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["s.toml"]


def test_init_never_overwrites(cli, tmp_path):
    assert cli("init", "buffet", "mine").status == 0
    (tmp_path / "mine/study.toml").write_text("edited")
    assert cli("init", "buffet", "mine").status == 2
    assert (tmp_path / "mine/study.toml").read_text() == "edited"


def test_text_in_a_report_stays_text():
    text = "<script>alert(1)</script>"
    page = render(text, [Section(text, [Text(text), Grid([text], [[text]], text)])])
    assert "<script>" not in page
    assert page.count("&lt;script&gt;") == 8
