import numpy as np

from app.forecasting.models.forest import RandomForest


def test_drivers_add_up_to_the_forests_prediction(rows):
    forest = RandomForest(trees=20)
    forest.fit(rows)
    drivers = forest.drivers(rows)
    roots = np.mean([tree.tree_.value[0, 0, 0] for tree in forest._estimator.estimators_])
    np.testing.assert_allclose(roots + drivers.sum(axis=1), forest.predict(rows), atol=1e-12)
    assert rows.names[np.abs(drivers).mean(axis=0).argmax()] == "difference_0d_ago"


def test_a_forests_size_is_bounded_by_its_sample(rows):
    forest = RandomForest(trees=5, min_leaf_rows=1, rows_per_tree=20)
    forest.fit(rows)
    assert max(tree.get_n_leaves() for tree in forest._estimator.estimators_) <= 20
