import json
import subprocess
import sys
from importlib.metadata import entry_points
from types import SimpleNamespace

import pytest

from aeroloop import InputError, Plugin, Registry, hookimpl
from aeroloop.plugin import registry


class Hooks:
    def __init__(self, *plugins):
        self.plugins = plugins

    @hookimpl
    def aeroloop_surrogates(self):
        return self.plugins


def test_an_unknown_name_gets_the_nearest_one(cli):
    result = cli("run", "--plugin", "hybrid-rom")
    assert result.status == 2
    assert "Did you mean 'hybrid_rom'?" in result.err


def test_a_name_taken_twice_is_an_error_that_names_both_packages():
    plugins = Registry.installed()
    plugins.register(Hooks(Plugin("pod_linear", "", dict)), "acme")
    with pytest.raises(InputError, match=r"aeroloop \(surrogate\) and acme"):
        plugins.find("pod_linear", "surrogate")
    assert plugins.find("hybrid_rom", "surrogate").package == "aeroloop"


class Misspelt:
    @hookimpl
    def aeroloop_surogates(self):
        return []


@pytest.mark.parametrize(
    ("load", "cause"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (Misspelt, "aeroloop_surogates"),
        (lambda: Hooks(3), "Plugin"),
    ],
)
def test_a_broken_plugin_is_named_and_stops_no_other(cli, monkeypatch, load, cause):
    broken = SimpleNamespace(name="shaky", dist=SimpleNamespace(name="acme"), load=load)
    monkeypatch.setattr(
        registry, "entry_points", lambda group: [broken, *entry_points(group=group)]
    )
    result = cli("plugins", "--json")
    assert result.status == 0
    assert "shaky (package acme)" in result.err
    assert cause in result.err
    assert "hybrid_rom" in {row["name"] for row in json.loads(result.out)}


def test_a_factory_that_cannot_be_imported_names_its_package():
    plugins = Registry()
    plugins.register(Hooks(Plugin("lost", "", "no_such_module:Thing")), "acme")
    with pytest.raises(InputError, match="reinstall the package acme"):
        plugins.create("surrogate", "lost")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"torch", "numpy", "aeroloop_plugins"}), (["plugins"], {"torch", "sklearn"})],
)
def test_start_up_imports_nothing_heavy(arguments, unwanted):
    script = (
        "import atexit, sys; from aeroloop.cli import main\n"
        "atexit.register(lambda: print(*sys.modules)); main(sys.argv[1:])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0
    assert not unwanted & set(done.stdout.splitlines()[-1].split())
