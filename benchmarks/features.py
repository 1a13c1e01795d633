"""Every feature as a command, a Python call and a baseline, at `scale` times its usual size."""

import shlex
from dataclasses import dataclass
from functools import partial

import aeroloop

from . import inputs


@dataclass(frozen=True)
class Feature:
    """All three run in one folder. The baseline is `imports` and `repeats` times `work`."""

    size: str
    command: str
    call: str
    baseline: str = ""
    imports: str = ""
    work: str = ""
    repeats: float = 1
    untimed: str = ""

    @property
    def arguments(self):
        return shlex.split(self.command)


def start(command, call, folder, scale):
    return scale == 1 and Feature("", command, call, "importing torch", work="import torch")


def inspect_table(folder, scale):
    inputs.beam_table(folder / "t.csv", 10_000 * scale, 11)
    return Feature(
        f"{10_000 * scale:,} rows",
        "inspect t.csv",
        "inspect('t.csv')",
        "pandas",
        work="import pandas; pandas.read_csv('t.csv').describe()",
    )


def convert(write, usual, folder, scale):
    (folder / "case").mkdir()
    write(folder / "case", usual * scale)
    grid = "case/wing.grid" if write is inputs.tau else None
    return Feature(
        f"{usual * scale:,} snapshots",
        "convert case --time-step 1 --out a.h5" + (f" --geometry {grid}" if grid else ""),
        f"convert('case', 'b.h5', time_step=1, geometry={grid!r})",
        "`griddata`, from one snapshot",
        "import numpy as np; from scipy.interpolate import griddata; "
        "from benchmarks.inputs import CP, WING; plan = WING.points[:, :2]; "
        "plan = plan + np.random.default_rng(0).normal(0, 1e-6, plan.shape); "
        "image = np.meshgrid(*np.linspace(plan.min(0), plan.max(0), 256).T)",
        "griddata(plan, CP, tuple(image))",
        usual * scale,
    )


def modes(folder, scale):
    inputs.modal_run(folder / "m.f06", 5 * scale)
    inputs.vtu(folder, 1)
    return Feature(
        f"{5 * scale} modes",
        "modes m.f06 --surface a_1.vtu --out a.h5",
        "spline_modes('m.f06', 'a_1.vtu', out='b.h5')",
        "a bare `RBFInterpolator`",
        "import numpy as np; from scipy.interpolate import RBFInterpolator",
        "RBFInterpolator(m.points, np.hstack(list(m.translations)))(WING.points)",
        untimed="import aeroloop; from benchmarks.inputs import WING; m = read_modes('m.f06')",
    )


BOTORCH = (
    "import pandas as pd; from benchmarks.surrogate_peers import botorch; fit = botorch(); "
    "t = pd.read_csv('t.csv').to_numpy(); x, y = t[:, :12], t[:, 14:15]"
)
SIZES = [f"t{number}" for number in range(12)]


def fit_table(folder, scale):
    inputs.beam_table(folder / "t.csv", 300 * scale, 12)
    return Feature(
        f"{300 * scale:,} rows",
        f"fit t.csv --inputs {','.join(SIZES)} --outputs buckling --out a.h5",
        f"fit('t.csv', inputs={SIZES}, outputs=['buckling'])",
        "BoTorch",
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
        "predict('m.h5', 'new.csv')",
        "BoTorch, in batches of 500",
        f"{BOTORCH}; new = pd.read_csv('new.csv').to_numpy()[:, :12]",
        "for k in range(0, len(new), 500): predict(new[k : k + 500])",
        untimed="predict = fit(x, y, 0)",
    )


PLAIN_LOOP = (
    "import torch; from aeroloop_plugins.rom.paper.networks import Autoencoder, Stepper; "
    "net, stepper = Autoencoder(512, 128).to(memory_format=torch.contiguous_format), Stepper(2); "
    "codes, q, images = torch.rand(1, 32, 256), torch.rand(1, 32, 2), torch.rand(8, 1, 512, 128)"
)
PLAIN_FIELDS = "with torch.no_grad():\n for _ in range(30): net.eval().decoder(stepper(codes, q))"


def fit_rom(folder, scale):
    inputs.synthetic_run(folder / "run.h5", 128, 257, 200 * scale)
    return Feature(
        f"{200 * scale:,} snapshots",
        "fit run.h5 --out a.h5",
        "fit('run.h5')",
        "one plain epoch of the published autoencoder",
        PLAIN_LOOP,
        "net.loss(images).backward()",
        200 * scale / 8,
    )


def predict_rom(folder, scale):
    training = inputs.synthetic_run(folder / "run.h5", 128, 257, 200 * scale)
    aeroloop.fit_rom([training.excerpt(0, 200)], settings={"steps": 10}).save(folder / "m.h5")
    return Feature(
        f"{200 * scale:,} steps",
        "predict m.h5 run.h5 --out a.h5",
        "predict('m.h5', 'run.h5', out='b.h5')",
        "the published networks, plain",
        PLAIN_LOOP,
        PLAIN_FIELDS,
        200 * scale / 30,
    )


def sweep(folder, scale):
    inputs.synthetic_run(folder / "run.h5", 128, 257, 400)
    frequencies = [0.5 + 0.3 * k / (8 * scale) for k in range(8 * scale)]
    (folder / "s.toml").write_text(
        f"data.train = 'run.h5'\nsurrogate.steps = 10\n"
        f"sweep = {{ frequencies = {frequencies}, amplitudes = 0.003 }}"
    )
    steps = sum(2 * 6 * 32 * 0.6 / frequency for frequency in frequencies)
    return Feature(
        f"{16 * scale} cases",
        "run s.toml --out a",
        "run('s.toml', out='b')",
        "the published networks, plain",
        PLAIN_LOOP,
        PLAIN_FIELDS,
        steps / 30,
    )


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
        "the solver's calls alone",
        "import subprocess, sys; open('inputs.json', 'w').write("
        """'{"diameter": 99, "wall": 2, "sleeve": 1}')""",
        "for _ in range(20): subprocess.run([sys.executable, 's/solve.py'], check=True)",
        100 * scale / 20,
    )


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
    "size-by-command": size_by_command,
}
