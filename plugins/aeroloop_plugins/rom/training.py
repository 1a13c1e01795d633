"""The training loop of every network: seeded, checkpointed and stopped early."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be limited)
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor, nn

from aeroloop import Floats, InputError, Tree
from aeroloop.base.progress import track
from aeroloop.io.storage import read_tree, write_tree
from aeroloop.plugin.surrogate import Curve

SECONDS_BETWEEN_CHECKPOINTS = 20
_THREAD_POOLS = ThreadpoolController()


def choose_device(name: str, required: bool = True) -> torch.device:
    """Return the named device if it works; if not, the CPU, unless that device is `required`."""
    device = torch.device("cuda" if name == "auto" else name)
    try:
        # A GPU that is listed may still be full, or lack kernels in this build of PyTorch.
        torch.ones(1, device=device).add(1).item()
    except (RuntimeError, AssertionError) as error:
        if required and name != "auto":
            cause = str(error).partition("\n")[0]
            raise InputError(
                f'PyTorch can use no GPU {name!r} ({cause}). Set device = "cpu" or "auto".'
            ) from None
        return torch.device("cpu")
    return device


@contextmanager
def repeatable() -> Iterator[None]:
    """Keep a GPU to convolutions that give the same bits each time, in full precision."""
    with torch.backends.cudnn.flags(True, benchmark=False, deterministic=True, allow_tf32=False):
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """Make sums round alike on any machine. Products this small gain nothing from more threads."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with _THREAD_POOLS.limit(limits=1):
            yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Fix the initial weights, and leave the caller's random numbers as they were."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def tensor(array: Floats, like: nn.Module | None = None) -> Tensor:
    device = None if like is None else next(like.parameters()).device
    return torch.as_tensor(np.array(array, np.float32, order="C"), device=device)


def weights_of(network: nn.Module) -> dict[str, Floats]:
    return {name: part.numpy(force=True).copy() for name, part in network.state_dict().items()}


def load_weights(network: nn.Module, weights: Mapping[str, Floats]) -> None:
    network.load_state_dict({name: torch.tensor(part) for name, part in weights.items()})


@dataclass
class _Progress:
    done: int = 0
    steps: list[int] = field(default_factory=list)
    training: list[float] = field(default_factory=list)
    validation: list[float] = field(default_factory=list)
    best: dict[str, Floats] = field(default_factory=dict)

    @property
    def checks_since_best(self) -> int:
        return len(self.validation) - 1 - int(np.argmin(self.validation or [0]))


@dataclass
class Stage:
    """One stretch of training, which ends on the weights that validated best.

    Attributes:
        loss: Takes the step's number and its random numbers, and returns one batch's loss.
        validate: Returns the error on held-out data. Without it, the last weights are kept.
        schedule: Maps the fraction done to a factor on each learning rate.
        patience: Stop after this many checks without a better validation error.
    """

    name: str
    network: nn.Module
    optimizer: torch.optim.Optimizer
    loss: Callable[[int, np.random.Generator], Tensor]
    validate: Callable[[], float] | None
    steps: int
    check_every: int
    schedule: Callable[[float], float] = lambda _: 1.0
    patience: float = np.inf
    largest_gradient: float | None = None

    @repeatable()
    def run(self, seed: int, checkpoint: Path | None) -> Curve:
        path = checkpoint and checkpoint.with_stem(f"{checkpoint.stem}-{self.name}")
        progress = self._resume(path) if path and path.exists() else _Progress()
        rates = [group["lr"] for group in self.optimizer.param_groups]
        saved = time.monotonic()
        with track(f"Training {self.name}", self.steps - progress.done) as advance:
            while self._goes_on(progress):
                losses = []
                self.network.train()
                for step in range(progress.done, min(progress.done + self.check_every, self.steps)):
                    for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
                        group["lr"] = rate * self.schedule(step / self.steps)
                    # With a seed for each step, a resumed fit equals an unbroken one.
                    losses.append(self._descend(step, np.random.default_rng([seed, step])))
                    advance(1)
                self._check(progress, losses)
                overdue = time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS
                if path and (overdue or not self._goes_on(progress)):
                    write_tree(path, "checkpoint", self._snapshot(progress))
                    saved = time.monotonic()
        load_weights(self.network, progress.best)
        self.network.eval()
        return Curve(progress.steps, progress.training, progress.validation)

    def _goes_on(self, progress: _Progress) -> bool:
        return progress.done < self.steps and progress.checks_since_best < self.patience

    def _descend(self, step: int, random: np.random.Generator) -> Tensor:
        self.optimizer.zero_grad()
        loss = self.loss(step, random)
        torch.autograd.backward(loss)
        if self.largest_gradient is None or torch.isfinite(
            nn.utils.clip_grad_norm_(self.network.parameters(), self.largest_gradient)
        ):
            self.optimizer.step()
        return loss.detach()

    def _check(self, progress: _Progress, losses: list[Tensor]) -> None:
        self.network.eval()
        with torch.no_grad():
            error = self.validate() if self.validate else -progress.done
        progress.done += len(losses)
        progress.steps.append(progress.done)
        progress.training.append(float(torch.stack(losses).mean()))
        progress.validation.append(error if np.isfinite(error) else np.inf)
        if progress.checks_since_best == 0:
            progress.best = weights_of(self.network)

    def _snapshot(self, progress: _Progress) -> Tree:
        def plain(value: Any) -> Any:
            return value.numpy(force=True) if isinstance(value, Tensor) else value

        moments = self.optimizer.state_dict()["state"]
        return {
            "progress": asdict(progress),
            "weights": weights_of(self.network),
            "optimizer": {i: {k: plain(v) for k, v in part.items()} for i, part in moments.items()},
        }

    def _resume(self, path: Path) -> _Progress:
        def live(value: Any) -> Any:
            return torch.tensor(value) if isinstance(value, np.ndarray) else value

        kept = read_tree(path, "checkpoint")
        load_weights(self.network, kept["weights"])
        moments = {
            int(i): {k: live(v) for k, v in part.items()} for i, part in kept["optimizer"].items()
        }
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})
        # Fused optimisers pair a weight with its moments by their place in memory.
        for weight, state in self.optimizer.state.items():
            for name, moment in state.items():
                if isinstance(moment, Tensor) and moment.shape == weight.shape:
                    state[name] = torch.empty_like(weight).copy_(moment)
        return _Progress(**kept["progress"])
