"""One trial of the PDRN's tuning (five folds), beside a plain PyTorch loop over the folds."""

import argparse
import time
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from aeroloop_plugins.regression.calibration import folds
from aeroloop_plugins.regression.network import Stack, Training, forward

from .surrogate_problems import TRUSS

LEAK = 0.1
SHAPES = [(16, 12, 8), (41, 26, 16), (128, 64, 32), (256, 128, 64, 32)]


def stacked(sizes, u, z, splits, how):
    stack = Stack(len(splits), sizes, LEAK, seed=0)
    stack.train(u, z, [kept for kept, _ in splits], how)
    return [
        np.abs(forward(stack.folded(fold, u[kept]), LEAK, u[held]) - z[held]).mean()
        for fold, (kept, held) in enumerate(splits)
    ]


def plain(sizes, u, z, splits, how):
    u, z, errors = torch.tensor(u).float(), torch.tensor(z).float(), []
    for kept, held in splits:
        layers = []
        for narrow, wide in pairwise(sizes[:-1]):
            layers += [nn.Linear(narrow, wide), nn.BatchNorm1d(wide)]
            layers += [nn.LeakyReLU(LEAK), nn.Dropout(how.dropout)]
        network = nn.Sequential(*layers, nn.Linear(*sizes[-2:]))
        adam = torch.optim.Adam(network.parameters(), how.learning_rate)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adam, how.epochs)
        for _ in range(how.epochs):
            shuffled = torch.tensor(kept)[torch.randperm(len(kept))]
            for rows in shuffled.chunk(-(-len(kept) // how.batch_size)):
                adam.zero_grad()
                nn.functional.l1_loss(network(u[rows]), z[rows]).backward()
                adam.step()
            schedule.step()
        with torch.no_grad():
            errors.append((network.eval()(u[held]) - z[held]).abs().mean().item())
    return errors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=500)
    parser.add_argument("--batch-size", type=int, default=64)
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    x, y = TRUSS.sample(300, seed=0)
    u, z = ((values - values.mean(axis=0)) / values.std(axis=0) for values in (x, y.to_numpy()))
    splits, how = folds(300, 5, seed=0), Training(options.epochs, options.batch_size, 0.02, 0.02)
    plain([10, 4, 4], u, z, splits, Training(1, 64, 0.02, 0.02))  # PyTorch's first call is slow
    print("| Hidden layers | Ours, s | PyTorch, s | Ratio | Our held-out MAE | PyTorch's |")
    print("|---|---|---|---|---|---|")
    for hidden in SHAPES:
        seconds, errors = [], []
        for loop in (stacked, plain):
            started = time.process_time()
            errors.append(np.mean(loop([10, *hidden, 4], u, z, splits, how)))
            seconds.append(time.process_time() - started)
        print(
            f"| {'-'.join(map(str, hidden))} | {seconds[0]:.2f} | {seconds[1]:.2f} | "
            f"{seconds[1] / seconds[0]:.1f} | {errors[0]:.3f} | {errors[1]:.3f} |"
        )


if __name__ == "__main__":
    main()
