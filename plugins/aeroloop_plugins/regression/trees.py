"""Regression trees, for outputs with steps. scikit-learn grows them and plain arrays keep them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from aeroloop import Floats
from aeroloop.base.arrays import Ints

KINDS = ("extra trees", "boosted trees")
MOST_LEAVES = 4000


@dataclass(frozen=True)
class Trees:
    """The nodes of all trees, end to end. A leaf is its own child."""

    name: str
    roots: Ints
    children: Ints
    feature: Ints
    threshold: Floats
    value: Floats

    @classmethod
    def fit(cls, name: str, x: Floats, y: Floats, seed: int) -> Self:
        from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor

        if name == "extra trees":
            smallest = 1 + len(y) // MOST_LEAVES
            forest = ExtraTreesRegressor(80, min_samples_leaf=smallest, random_state=seed).fit(x, y)
            return cls._joined(name, forest.estimators_, 1 / 80, 0.0)
        boosted = GradientBoostingRegressor(
            n_estimators=150,
            learning_rate=0.12,
            max_depth=3 if len(y) < 500 else 5,
            subsample=min(0.6, 2000 / len(y)),
            max_features=0.6,
            random_state=seed,
        ).fit(x, y)
        return cls._joined(name, boosted.estimators_[:, 0], boosted.learning_rate, y.mean())

    @classmethod
    def _joined(cls, name: str, estimators: Any, gain: float, base: float) -> Self:
        trees = [estimator.tree_ for estimator in estimators]
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        children = []
        for tree, root in zip(trees, roots, strict=True):
            both = np.column_stack([tree.children_left, tree.children_right])
            children.append(root + np.where(both < 0, np.arange(len(both))[:, None], both))
        return cls(
            name,
            roots,
            np.vstack(children).astype(np.int32),
            np.concatenate([tree.feature.clip(0) for tree in trees]).astype(np.int16),
            np.concatenate([tree.threshold for tree in trees]),
            np.concatenate([tree.value.ravel() for tree in trees]) * gain + base / len(trees),
        )

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        """The sum of the leaves that each row reaches, and no error bar."""
        single, rows = x.astype(np.float32), np.arange(len(x))[:, None]  # as they were grown
        nodes = np.tile(self.roots, (len(x), 1))
        while True:
            right = single[rows, self.feature[nodes]] > self.threshold[nodes]
            deeper = self.children[nodes, right.astype(int)]
            if not (deeper > nodes).any():
                return self.value[nodes].sum(axis=1), np.zeros(len(x))
            nodes = np.maximum(deeper, nodes)
