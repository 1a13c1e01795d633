"""The built wheel, away from the checkout, with other people's plugin packages beside it."""

import json
import os
import site
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def call(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def environment(folder, *packages):
    """A new environment that borrows our third-party libraries, but not our editable aeroloop."""
    venv.create(folder)
    scripts = folder / ("Scripts" if os.name == "nt" else "bin")
    own = call(scripts / "python", "-c", "import site; print(site.getsitepackages()[-1])").strip()
    install(scripts, *packages)
    libraries = Path(own).with_name("libraries")
    libraries.mkdir()
    for library in Path(site.getsitepackages()[-1]).iterdir():
        if "aeroloop" not in library.name:
            (libraries / library.name).symlink_to(library)
    (Path(own) / "libraries.pth").write_text(str(libraries))
    return scripts


def install(scripts, *packages):
    call(
        sys.executable,
        "-m",
        "pip",
        "--python",
        scripts / "python",
        "install",
        "--no-deps",
        *packages,
    )


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    call(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def scripts(wheel, tmp_path_factory):
    return environment(tmp_path_factory.mktemp("env"), wheel, ROOT / "examples/showcase")


def test_the_wheel_is_small_and_typed(wheel):
    assert wheel.stat().st_size < 12e6
    assert sum(name.endswith("/py.typed") for name in zipfile.ZipFile(wheel).namelist()) == 3


def test_the_main_job_meets_its_target_and_its_model_stands_alone(scripts, tmp_path):
    call(scripts / "aeroloop", "run", "--plugin", "hybrid_rom", cwd=tmp_path)
    out = tmp_path / "results/buffet-hybrid_rom"
    summary = json.loads((out / "summary.json").read_text())
    # Rounding differs between processors, and acts like another seed.
    assert summary["mean_error"] < 0.15
    assert all(test["error"] < 0.6 * test["baseline_error"] for test in summary["tests"].values())
    assert (out / "report.html").read_text().count("<img") >= 14
    assert (out / "paraview/unforced.pvd").is_file()
    call(scripts / "aeroloop", "init", "buffet", cwd=tmp_path)
    call(
        scripts / "aeroloop",
        "predict",
        out / "model.h5",
        "buffet/unforced.h5",
        "--out",
        "p.h5",
        cwd=tmp_path,
    )
    facts = json.loads(call(scripts / "aeroloop", "inspect", "p.h5", "--json", cwd=tmp_path))
    assert (facts["points"], facts["snapshots"]) == (4608, 512)


def test_a_study_runs_on_a_strangers_plugins(scripts, tmp_path):
    showcase = ROOT / "examples/showcase"
    call(scripts / "python", "-m", "pytest", "-q", "-p", "no:cacheprovider", cwd=showcase)
    call(scripts / "aeroloop", "run", showcase / "study.toml", "--out", "out", cwd=tmp_path)
    best = json.loads((tmp_path / "out/summary.json").read_text())["best"]
    assert (best["feasible"], best["source"]) == (True, "solver")
    width, height = best["inputs"]["width"], best["inputs"]["height"]
    assert best["outputs"]["mass"] == pytest.approx(7850e-6 * width * height)
    assert 6 * 2000e3 / (width * height**2) <= 200


def test_the_plugin_template_installs_and_passes_its_own_tests(scripts, tmp_path):
    call(scripts / "aeroloop", "init", "plugin", "Response Surface", cwd=tmp_path)
    package = tmp_path / "Response Surface"
    install(scripts, package)
    assert "6 passed" in call(scripts / "python", "-m", "pytest", "-q", cwd=package)
    call(scripts / "python", "-m", "mypy", "--strict", "src", cwd=package)
    assert "response_surface" in call(scripts / "aeroloop", "plugins")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_it_installs_from_a_git_url(tmp_path):
    scripts = environment(tmp_path / "env", f"git+{ROOT.as_uri()}")
    assert "hybrid_rom" in call(scripts / "aeroloop", "plugins", cwd=tmp_path)
