"""Runs the Python examples of the manual, and checks its links."""

import re
from pathlib import Path

import pytest

import aeroloop
from tests.adapters.surfaces import cases

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def own_files(cli, folder):
    """What the pages on readers take for granted."""
    cases.write_case(folder / "case", range(1, 121))
    cases.write_modal_run(folder / "wing.f06")
    cases.write_motion(folder / "motion.csv", range(121))
    how_to = (ROOT / "docs/tau-to-rom.md").read_text()
    assert cli(*re.search(r"(?m)^aeroloop (modes .*)", how_to)[1].split()).status == 0
    return {"run": aeroloop.load("case", motion="motion.csv"), "dynamic_pressure": 1e4}


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, cli, tmp_path):
    names = own_files(cli, tmp_path) if page.stem in ("modes", "surfaces") else {}
    names.update(aeroloop=aeroloop, __name__="example")
    given = dict(names)
    for example in EXAMPLE.findall(page.read_text("utf-8")):
        exec(compile(example, page.name, "exec"), names)
    assert any(given.get(name) is not made for name, made in names.items() if name[0] != "_")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_lists_every_top_level_name():
    listed = set(re.findall(r"`(\w+)", (ROOT / "docs/reference.md").read_text("utf-8")))
    assert set(aeroloop.__all__) <= listed
