"""The shortcuts of tuning give what scikit-learn's own fits give."""

import numpy as np
import pytest

from msiscreen.tabular import learners
from msiscreen.tabular.fitting import scores_of


@pytest.mark.parametrize("kind", [learners.random_forest, learners.gradient_boosting])
@pytest.mark.parametrize(("seed", "columns"), [(0, 1), (1, 12), (2, 150)])
def test_a_shortcut_scores_as_the_estimator_does(kind, seed, columns):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(160, columns))
    X[:, 1::2] = X[:, 1::2] > 0
    y = rng.binomial(1, np.where(X[:120, 0] > 0.5, 0.6, 0.1))
    learner = kind(columns)
    ((key, values),) = learner.grid.items()
    for value in values:
        estimator = learner.estimator.set_params(n_estimators=25, random_state=seed, **{key: value})
        quick = learner.shortcut(estimator, X[:120], y, X[120:])
        np.testing.assert_allclose(quick, scores_of(estimator.fit(X[:120], y), X[120:]), 1e-12)
