"""Random forest."""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from app.forecasting.arrays import Floats
from app.forecasting.data.rows import Rows
from app.forecasting.models.estimator import Estimator


@dataclass(kw_only=True)
class RandomForest(Estimator):
    trees: int = 100
    criterion: str = "absolute_error"
    """With this, leaves hold medians, which are robust to bursts of growth."""
    max_depth: int | None = None
    max_features: float | str = 0.33
    min_leaf_rows: int = 20
    rows_per_tree: int = 4_000
    """The most that a bootstrap sample holds, which bounds each tree's time and size."""

    def build(self, rows: int) -> RandomForestRegressor:
        return RandomForestRegressor(
            self.trees,
            criterion=self.criterion,
            max_depth=self.max_depth,
            max_features=self.max_features,
            min_samples_leaf=self.min_leaf_rows,
            max_samples=min(rows, self.rows_per_tree),
            random_state=self.seed,
        )

    def drivers(self, rows: Rows) -> Floats:
        """Each split on a row's path moves its prediction; the split's feature gets the credit."""
        features = rows.features.astype(np.float32)
        shifts = np.zeros(features.shape)
        for tree in (each.tree_ for each in self._estimator.estimators_):
            paths = tree.decision_path(features)  # Row after row, each from root to leaf.
            nodes, values = paths.indices, tree.value.ravel()
            row = np.repeat(np.arange(len(rows)), np.diff(paths.indptr))
            splits = np.flatnonzero(row[:-1] == row[1:])
            parents, children = nodes[splits], nodes[splits + 1]
            np.add.at(
                shifts, (row[splits], tree.feature[parents]), values[children] - values[parents]
            )
        return shifts / self.trees
