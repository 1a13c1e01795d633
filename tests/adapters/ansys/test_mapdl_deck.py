import inspect
import re

import numpy as np
import pytest

from aeroloop import InputError, Registry
from aeroloop.plugin.solver import ask
from tests.adapters.nastran.decks import stiffened_panel
from tests.adapters.shell.strip import on_strip
from tests.adapters.wing.toy_wing import toy

mapdl_archive = pytest.importorskip("mapdl_archive")

from tests.adapters.ansys.apdl import Interpreter, commands  # noqa: E402

LINEAR = {"mesh": {"density": 0.1, "order": 1}}
CASES = {"up": {}, "down": {"scale": -0.6, "forces": [{"newtons": 9000, "station": 0.8}]}}


def batch_run(folder, question=None, tamper=lambda interpreter: None, solver=None, **settings):
    """Ask, run the deck that this leaves, and ask again."""
    solver = solver or toy("mapdl", batch=folder, refinement=1, **settings)
    waiting = ask(solver, question or {}, folder / "call")
    assert waiting.status == "unavailable"
    deck = folder / re.search(r"-i (\S+)", waiting.reason)[1]
    interpreter = Interpreter(folder)
    tamper(interpreter)
    deck.with_suffix(".out").write_text(interpreter.run(deck))
    return solver, deck


@pytest.mark.parametrize("ends", [False, True])
def test_the_deck_holds_a_model_that_is_no_wing(tmp_path, ends):
    solver, _ = batch_run(tmp_path, solver=on_strip(toy("mapdl", batch=tmp_path), ends))
    found = ask(solver, {}, tmp_path / "call")
    expected = ask(on_strip(toy(), ends), {}, tmp_path / "own")
    for name in ("mass", "frequency", "load_factor", "safety_factor"):
        assert found.values[name] == pytest.approx(expected.values[name], rel=0.01), name


@pytest.mark.parametrize("support", [300, 0])
def test_the_deck_holds_the_whole_model(tmp_path, support):
    solver, _ = batch_run(tmp_path, {"outer": 4}, cases=CASES, support=support, **LINEAR)
    found = ask(solver, {"outer": 4}, tmp_path / "call")
    expected = ask(toy(cases=CASES, support=support, **LINEAR), {"outer": 4}, tmp_path / "own")
    assert found.values == pytest.approx(expected.values, rel=1e-4)
    assert found.notes == expected.notes


def test_mapdl_archive_reads_the_eight_node_mesh(tmp_path):
    solver, deck = batch_run(tmp_path)
    archive, mesh = mapdl_archive.Archive(str(deck), parse_vtk=False), solver.deck.mesh
    assert archive.ekey.tolist() == [[1, 281], [2, 21]]
    np.testing.assert_allclose(archive.nodes[:-2], mesh.points, atol=1e-8)
    assert np.array_equal([row[10:] for row in archive.elem[:-1]], mesh.cells)
    for elements in archive.element_components.values():
        assert len(np.unique(mesh.cells[elements - 1])) == 8 * len(elements)
    found, expected = ask(solver, {}, tmp_path / "call"), ask(toy(), {}, tmp_path / "own")
    assert found.values["mass"] == pytest.approx(expected.values["mass"], rel=1e-9)
    assert found.values["frequency"] == pytest.approx(expected.values["frequency"], rel=0.03)


def test_a_negative_multiplier_is_passed_over(tmp_path):
    def tamper(interpreter):
        interpreter.multipliers = lambda lowest: np.array([-3, -0.1, 2.5, 4, 5, 6, 7, 8])

    solver, _ = batch_run(tmp_path, tamper=tamper, **LINEAR)
    assert ask(solver, {}, tmp_path / "call").values["load_factor"] == 2.5


@pytest.mark.parametrize(
    ("tamper", "reason"),
    [
        (lambda it: it.scaled.update(MTOT=0.99), "mass is"),
        (lambda it: it.scaled.update(RF=1.02), "reaction is"),
        (lambda it: it.scaled.update(RF=np.nan), "reaction is"),
        (lambda it: it.scaled.update(FREQ=1.01), "different runs"),
        (lambda it: setattr(it, "multipliers", lambda x: -np.ones(8)), "no positive buckling"),
        (lambda it: it.listing.append(" *** ERROR ***  CP = 1\n No\n room.\n"), "MAPDL: No room."),
        (
            lambda it: it.listing.append(" *** WARNING ***\n small equation solver pivot\n term\n"),
            "pivot term",
        ),
    ],
)
def test_a_run_that_fails_its_checks_gives_no_numbers(tmp_path, tamper, reason):
    solver, _ = batch_run(tmp_path, tamper=tamper, **LINEAR)
    answer = ask(solver, {}, tmp_path / "call")
    assert (answer.status, answer.values) == ("failed", {})
    assert reason in answer.reason


def test_results_of_another_design_or_cut_short_are_not_read(tmp_path):
    solver, deck = batch_run(tmp_path, **LINEAR)
    waiting = ask(solver, {"inner": 9}, tmp_path / "call")
    assert waiting.status == "unavailable"
    other = tmp_path / re.search(r"-i (\S+)", waiting.reason)[1]
    for suffix in (".out", ".txt"):
        other.with_suffix(suffix).write_text(deck.with_suffix(suffix).read_text())
    assert "another run" in ask(solver, {"inner": 9}, tmp_path / "call").reason
    deck.with_suffix(".txt").write_text(deck.with_suffix(".txt").read_text()[:-500])
    assert "cut short" in ask(solver, {}, tmp_path / "call").reason


def test_the_deck_keeps_off_the_results_of_the_session_that_runs_it(tmp_path):
    (tmp_path / "file.rst").write_text("a week of work")
    _, deck = batch_run(tmp_path, **LINEAR)
    assert (tmp_path / "file.rst").read_text() == "a week of work"
    assert deck.with_suffix(".rst").exists()


def test_the_lock_of_a_killed_run_is_named(tmp_path):
    solver, deck = batch_run(tmp_path, **LINEAR)
    deck.with_suffix(".lock").touch()
    answer = ask(solver, {}, tmp_path / "call")
    assert answer.status == "unavailable"
    assert f"{deck.with_suffix('.lock')} exists" in answer.reason


@pytest.mark.parametrize("suffix", [".inp", ".txt"])
def test_a_foreign_file_of_the_jobs_name_is_neither_replaced_nor_run(tmp_path, suffix):
    solver, deck = batch_run(tmp_path, **LINEAR)
    deck.with_suffix(".out").unlink()
    deck.with_suffix(suffix).write_text("my notes")
    with pytest.raises(InputError, match="not written by aeroloop"):
        ask(solver, {}, tmp_path / "call")
    assert deck.with_suffix(suffix).read_text() == "my notes"


REFUSAL = "ANSYS LICENSE MANAGER ERROR:\n\nNo such feature exists.\n\n"
PIVOT = " *** ERROR ***   CP = 1\n A small pivot term.\n"


@pytest.mark.parametrize(
    ("listing", "status", "reason"),
    [
        (f" ANSYS LICENSE AGREEMENT\n Uses FlexNet Publisher.\n{PIVOT}", "failed", "pivot"),
        (f"{REFUSAL} *****  MAPDL SOLVE    COMMAND  *****\n{PIVOT}", "failed", "pivot"),
        (REFUSAL, "unavailable", "No such feature"),
        (" *** ERROR - ANSYS license not available.\n" + REFUSAL, "unavailable", "No such"),
        (" *** FATAL *** The license was lost.", "unavailable", "MAPDL: The license was lost."),
    ],
)
def test_only_a_licence_that_stopped_the_run_is_blamed(tmp_path, listing, status, reason):
    solver, deck = batch_run(tmp_path, **LINEAR)
    deck.with_suffix(".txt").unlink()
    deck.with_suffix(".out").write_text(listing, newline="\r\n")
    answer = ask(solver, {}, tmp_path / "call")
    assert answer.status == status
    assert reason in answer.reason


def test_every_field_fits_pymapdls_command_reference(tmp_path):
    reference = pytest.importorskip("ansys.mapdl.core").Mapdl
    renamed = {"*GET": "get", "*VGET": "starvget", "/SOLU": "slashsolu"}
    solver = toy("mapdl", refinement=1)
    panel = {"model": stiffened_panel(tmp_path / "a.bdf")}
    solvers = Registry.installed().create("solver", "mapdl", panel), solver
    text = "".join(each.deck.text(each.model.sized({}), "wing0") for each in solvers)
    seen = {}
    for name, *fields in commands(text):
        method = getattr(reference, renamed.get(name, name.lstrip("*/").lower()))
        # The reference text is on the generated method, which the client may have overridden.
        owners = [c for c in reference.__mro__ if method.__name__ in vars(c)]
        method = vars(owners[-1])[method.__name__]
        fields = fields[:-1] if name == "*VWRITE" else fields
        template = re.search(r'command = \(?\s*f?"(.*)"', inspect.getsource(method))[1].split(",")
        assert template[0] == name
        assert len(fields) < len(template), name
        named = zip(template[1:], fields, strict=False)
        seen[name] = {key.strip("{}"): value for key, value in named if value}
        assert "" not in seen[name], f"{name} has a value in an unused field"
        for label in filter(str.isalpha, fields):
            own = label in ("FOUND", "WEIGHED", "VALS", "CHOSEN", "IDS", "txt") or "HELD" in label
            assert own or re.search(rf"\b{label}\b", method.__doc__), (name, label)
    assert seen["BUCOPT"].items() >= {"method": "LANB", "nmode": "8", "rangekey": "RANGE"}.items()
    assert seen["MODOPT"] == {"method": "LANB", "nmode": "4"}
    assert seen["*CFOPEN"]["loc"] == "APPEND"
    assert seen["F"].keys() == {"node", "lab", "value"}
    assert seen["CE"].items() >= {"neqn": "6", "const": "0"}.items()
    assert max(map(len, text.splitlines())) < 640
    assert not {"/OUT", "/EXIT", "/SYS"} & seen.keys()


def test_the_deck_holds_every_kind_of_element(tmp_path):
    model, create = {"model": stiffened_panel(tmp_path / "a.bdf")}, Registry.installed().create
    settings = {"batch": tmp_path, "refinement": 1, "mesh": {"order": 1}}
    solver, _ = batch_run(tmp_path, solver=create("solver", "mapdl", model | settings))
    found = ask(solver, {}, tmp_path / "call")
    expected = ask(create("solver", "shell_fe", model), {}, tmp_path / "own")
    assert found.values == pytest.approx(expected.values, rel=5e-3), found.reason
