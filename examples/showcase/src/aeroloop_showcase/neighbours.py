"""A surrogate."""

import numpy as np

from aeroloop import Floats, Settings, Tree


class Neighbours:
    """The mean of the four nearest designs, with their scatter as the error bar."""

    def __init__(self, settings: Settings) -> None:
        pass

    def fit(self, x: Floats, y: Floats, *, seed: int = 0, weights: Floats | None = None) -> None:
        self.x, self.y = x.copy(), y.copy()

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        scale = np.maximum(np.ptp(self.x, axis=0), 1e-12)
        distances = np.linalg.norm((x[:, None] - self.x) / scale, axis=2)
        near = self.y[distances.argsort(axis=1)[:, :4]]
        return near.mean(axis=1), near.std(axis=1)

    def state(self) -> Tree:
        return {"x": self.x, "y": self.y}

    def restore(self, state: Tree) -> None:
        self.x, self.y = state["x"], state["y"]
