"""Every feature as a command and a Python call, at `scale` times its usual size.

A baseline is given only where a library does the same job, used as its own users would use it.
"""

import shlex
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import aeroloop

from . import inputs


@dataclass(frozen=True)
class Feature:
    """All three run in one folder. The baseline is timed for `imports` and `work`."""

    size: str
    command: str
    call: str
    baseline: str = ""
    imports: str = ""
    work: str = ""
    untimed: str = ""

    @property
    def arguments(self):
        return shlex.split(self.command)


def start(command, call, folder, scale):
    return scale == 1 and Feature("", command, call)


def inspect_table(folder, scale):
    inputs.beam_table(folder / "t.csv", 10_000 * scale, 11)
    return Feature(
        f"{10_000 * scale:,} rows",
        "inspect t.csv",
        "inspect('t.csv')",
        "pandas",
        work="import pandas; pandas.read_csv('t.csv').describe()",
    )


COPY = """
with h5py.File('c.h5', 'w') as file:
    paths = sorted(glob.glob('case/a*'))
    cp = file.create_dataset('cp', (len(paths), 168_686), 'f4')
    for row, path in enumerate(paths):
        cp[row] = {}
"""
READERS = {
    inputs.tau: ("netCDF4", "netCDF4.Dataset(path)['cp'][:]"),
    inputs.vtu: ("pyvista", "pyvista.read(path)['cp']"),
    inputs.tecplot: ("pyvista", "pyvista.TecplotReader(path).read()[0]['cp']"),
}


def convert(write, usual, folder, scale):
    (folder / "case").mkdir()
    write(folder / "case", usual * scale)
    grid, (library, read) = "case/wing.grid" if write is inputs.tau else None, READERS[write]
    return Feature(
        f"{usual * scale:,} snapshots",
        "convert case --time-step 1 --out a.h5" + (f" --geometry {grid}" if grid else ""),
        f"convert('case', 'b.h5', time_step=1, geometry={grid!r})",
        f"copying cp with {library} and h5py",
        f"import glob, h5py, {library}",
        COPY.format(read),
    )


def modes(folder, scale):
    inputs.modal_run(folder / "m.f06", 5 * scale)
    inputs.vtu(folder, 1)
    return Feature(
        f"{5 * scale} modes",
        "modes m.f06 --surface a_1.vtu --out a.h5",
        "spline_modes('m.f06', 'a_1.vtu', out='b.h5')",
        "PyVista, `RBFInterpolator` and h5py, with the modes already read",
        "import h5py, numpy as np, pyvista; from scipy.interpolate import RBFInterpolator",
        "spline = RBFInterpolator(m.points, np.hstack(list(m.translations))); "
        "h5py.File('c.h5', 'w')['modes'] = spline(pyvista.read('a_1.vtu').points)",
        "from aeroloop.io.loading import read_modes; m = read_modes('m.f06')",
    )


BOTORCH = (
    "import pandas as pd; from benchmarks.surrogate_peers import botorch; fit = botorch(True); "
    "t = pd.read_csv('t.csv').to_numpy(); x, y = t[:, :12], t[:, 14:15]"
)
SIZES = [f"t{number}" for number in range(12)]


def fit_table(folder, scale):
    inputs.beam_table(folder / "t.csv", 300 * scale, 12)
    return Feature(
        f"{300 * scale:,} rows",
        f"fit t.csv --inputs {','.join(SIZES)} --outputs buckling --out a.h5",
        f"fit('t.csv', inputs={SIZES}, outputs=['buckling'])",
        "BoTorch on logarithms",
        BOTORCH,
        "fit(x, y, 0)",
    )


def predict_table(folder, scale):
    inputs.beam_table(folder / "t.csv", 300, 12)
    inputs.beam_table(folder / "new.csv", 10_000 * scale, 13)
    aeroloop.fit(folder / "t.csv", inputs=SIZES, outputs=["buckling"], out=folder / "m.h5")
    return Feature(
        f"{10_000 * scale:,} rows",
        "predict m.h5 new.csv --out a.csv",
        "predict('m.h5', 'new.csv', out='b.csv')",
        "BoTorch in batches of 500, and pandas",
        f"{BOTORCH}; import numpy as np",
        "new = pd.read_csv('new.csv'); x = new.to_numpy()[:, :12]; "
        "found = np.hstack([predict(x[k : k + 500]) for k in range(0, len(x), 500)]); "
        "new.assign(mean=found[0], deviation=found[1]).to_csv('c.csv')",
        untimed="predict = fit(x, y, 0)",
    )


def fit_rom(folder, scale):
    inputs.synthetic_run(folder / "run.h5", 128, 257, 200 * scale)
    return Feature(f"{200 * scale:,} snapshots", "fit run.h5 --out a.h5", "fit('run.h5')")


def predict_rom(folder, scale):
    training = inputs.synthetic_run(folder / "run.h5", 128, 257, 200 * scale)
    aeroloop.fit_rom([training.excerpt(0, 200)]).save(folder / "m.h5")
    return Feature(
        f"{200 * scale:,} steps",
        "predict m.h5 run.h5 --out a.h5",
        "predict('m.h5', 'run.h5', out='b.h5')",
    )


def sweep(folder, scale):
    inputs.synthetic_run(folder / "run.h5", 128, 257, 400)
    frequencies = [0.5 + 0.3 * k / (8 * scale) for k in range(8 * scale)]
    (folder / "s.toml").write_text(
        f"data.train = 'run.h5'\nsweep = {{ frequencies = {frequencies}, amplitudes = 0.003 }}"
    )
    return Feature(f"{16 * scale} cases", "run s.toml --out a", "run('s.toml', out='b')")


def solve_wing(folder, scale):
    mesh = {1: {"order": 2, "density": 1}, 10: {"order": 1, "density": 3.4}}[scale]
    settings = {f"solver.mesh.{key}": value for key, value in mesh.items()}
    return Feature(
        "the default mesh" if scale == 1 else "182,688 linear elements",
        "solve P7=8.3 " + " ".join(f"--set {key}={value}" for key, value in settings.items()),
        f"solve(None, {{'P7': 8.3}}, overrides={settings})",
        "CalculiX" * (scale == 1),
        "import aeroloop",
        "aeroloop.solve(None, {'P7': 8.3}, plugin='calculix')",
    )


def size_by_command(folder, scale):
    aeroloop.init("command", folder / "s")
    settings = {"search.budget": 100 * scale, "search.policy": "verify"}
    flags = " ".join(f"--set {key}={value}" for key, value in settings.items())
    return Feature(
        f"{100 * scale:,} calls",
        f"run s/study.toml --plugin pso --out a {flags}",
        f"run('s/study.toml', plugins=['pso'], out='b', overrides={settings})",
    )


def solve_deck(folder, scale):
    """The manual's tailplane, with each side of every element split in 4 or 12."""
    shutil.copytree(Path(__file__).parents[1] / "docs/tailplane", folder, dirs_exist_ok=True)
    density = {1: 4, 10: 12}[scale]
    return Feature(
        f"mesh density {density}",
        f"solve box.bdf --set solver.mesh.density={density}",
        f"solve('box.bdf', overrides={{'solver.mesh.density': {density}}})",
    )


def size_by_margins(folder, scale):
    """Members that share no load, each with its own margin."""
    (folder / "solve.py").write_text(
        "import json; x = json.load(open('inputs.json')); json.dump({'mass': sum(x.values()), "
        "'margin': {k: t * t / (1 + len(k) + i % 7) for i, (k, t) in enumerate(x.items())}}, "
        "open('outputs.json', 'w'))"
    )
    (folder / "s.toml").write_text(
        f"variables.t = {{ min = 1, max = 9, count = {30 * scale} }}\n"
        "objective.minimize = 'mass'\nconstraints.margin.min = 1\n"
        "solver = { plugin = 'command', command = ['python', 'solve.py'] }"
    )
    return Feature(f"{30 * scale} variables", "run s.toml --out a", "run('s.toml', out='b')")


def flutter(folder, scale):
    inputs.synthetic_run(folder / "run.h5", 33, 24, 600)
    aeroloop.fit(folder / "run.h5", plugin="pod_linear", out=folder / "m.h5")
    pressures = [0.5 * (n + 1) / (2 * scale) for n in range(2 * scale)]
    (folder / "s.toml").write_text(
        "model = 'm.h5'\nresponse = { frequencies = [0.05, 0.13], masses = [60, 60], "
        f"damping = 0.03, dynamic_pressures = {pressures} }}"
    )
    return Feature(f"{2 * scale} pressures", "run s.toml --out a", "run('s.toml', out='b')")


FEATURES = {
    "help": partial(start, "--help", "__name__"),
    "plugins": partial(start, "plugins", "Registry.installed()"),
    "inspect-table": inspect_table,
    "convert-tau": partial(convert, inputs.tau, 200),
    "convert-vtu": partial(convert, inputs.vtu, 20),
    "convert-tecplot": partial(convert, inputs.tecplot, 20),
    "modes": modes,
    "fit-table": fit_table,
    "predict-table": predict_table,
    "fit-rom": fit_rom,
    "predict-rom": predict_rom,
    "sweep": sweep,
    "solve-wing": solve_wing,
    "solve-deck": solve_deck,
    "size-by-margins": size_by_margins,
    "loads-and-flutter": flutter,
    "size-by-command": size_by_command,
}
