"""SOAP: Adam in the eigenbasis of each weight matrix's gradients (Vyas et al., arXiv 2409.11321).

Free runs make a badly conditioned loss, and here the matrices are small enough to rotate cheaply.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM, VARIANCE, COVARIANCE = 0.9, 0.98, 0.97
STEPS_BETWEEN_ROTATIONS = 25
WIDEST_ROTATED = 256


class Soap(torch.optim.Optimizer):
    """Each group has `lr`, a decoupled weight `decay`, and `rotate`: false for plain Adam."""

    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {"lr": 1.0, "decay": 0.0, "rotate": True})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None:
                    gradient = weight.grad.reshape(len(weight), -1).contiguous()
                    move = _direction(gradient, self.state[weight], group["rotate"])
                    weight.mul_(1 - group["lr"] * group["decay"])
                    weight.sub_(move.view_as(weight), alpha=group["lr"])


def _direction(gradient: Tensor, state: dict[str, Any], rotate: bool) -> Tensor:
    sides = [side for side in (0, 1) if rotate and 1 < gradient.shape[side] <= WIDEST_ROTATED]
    if not state:
        state.update(count=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
        for side in sides:
            state[f"basis{side}"] = torch.eye(gradient.shape[side], device=gradient.device)
            state[f"covariance{side}"] = torch.zeros_like(state[f"basis{side}"])
    count = state["count"] = state["count"] + 1
    for side in sides:
        rows = gradient.T if side else gradient
        state[f"covariance{side}"].addmm_(rows, rows.T, beta=COVARIANCE, alpha=1 - COVARIANCE)
        if count % STEPS_BETWEEN_ROTATIONS == 0 or count in (1, 4, 10):
            basis = torch.linalg.eigh(state[f"covariance{side}"].double())[1].float().contiguous()
            state["square"] = _along(side, (state[f"basis{side}"].T @ basis) ** 2, state["square"])
            state[f"basis{side}"] = basis
    mean = state["mean"].lerp_(gradient, 1 - MOMENTUM)
    for side in sides:
        gradient, mean = (_along(side, state[f"basis{side}"], m) for m in (gradient, mean))
    square = state["square"].lerp_(gradient**2, 1 - VARIANCE)
    move: Tensor = mean / (1 - MOMENTUM**count) / ((square / (1 - VARIANCE**count)).sqrt() + 1e-9)
    for side in sides:
        move = _along(side, state[f"basis{side}"].T, move)
    return move


def _along(side: int, basis: Tensor, matrix: Tensor) -> Tensor:
    return matrix @ basis if side else basis.T @ matrix
