"""Held-out scores of forests and gradient boosting, for the fits that tuning throws away.

On a few hundred patients, scikit-learn spends three quarters of a fit checking each tree's input.
These loops call its tree builder directly, with the same random numbers, and grow the same trees.
"""

from typing import Any

import numpy as np
from scipy.special import logit
from sklearn._loss.loss import HalfBinomialLoss
from sklearn.tree._criterion import MSE, Gini
from sklearn.tree._splitter import BestSplitter
from sklearn.tree._tree import DepthFirstTreeBuilder, Tree

from msiscreen.evaluation.ranking import Labels
from msiscreen.evaluation.risk import Floats

ANY = np.iinfo(np.int32).max


def forest_probabilities(forest: Any, X: Floats, y: Labels, new: Floats) -> Floats:
    """As `forest.fit(X, y).predict_proba(new)[:, 1]`."""
    known, asked, targets = X.astype(np.float32), new.astype(np.float32), y.astype(float)
    random, total = np.random.RandomState(forest.random_state), np.zeros(len(new))
    for seed in random.randint(ANY, size=forest.n_estimators).tolist():
        random.seed(seed)
        drawn = np.bincount(random.randint(0, len(y), len(y)), minlength=len(y)).astype(float)
        random.seed(seed)
        total += _grown(forest, known, targets, drawn, random, classes=2).predict(asked)[:, 1]
    return np.asarray(total / forest.n_estimators)


def boosting_logits(boosting: Any, X: Floats, y: Labels, new: Floats) -> Floats:
    """As `boosting.fit(X, y).decision_function(new)`."""
    known, asked, targets = X.astype(np.float32), new.astype(np.float32), y.astype(float)
    random, loss = np.random.RandomState(boosting.random_state), HalfBinomialLoss()
    fitted, scores = (np.full(len(rows), logit(y.mean())) for rows in (X, new))
    for _ in range(boosting.n_estimators):
        residuals = -loss.gradient(targets, fitted)
        tree = _grown(boosting, known, residuals, None, random, classes=1)
        leaves, risks = tree.apply(known), targets - residuals
        curvatures, steps = risks * (1 - risks), np.zeros(tree.node_count)
        for leaf in np.flatnonzero(tree.children_left < 0):
            # One Newton step, summed as scikit-learn does, since the last bit can decide a split.
            inside = np.flatnonzero(leaves == leaf)
            slope, curvature = (own[inside].sum() / len(inside) for own in (residuals, curvatures))
            steps[leaf] = boosting.learning_rate * (slope / curvature)
        fitted += steps[leaves]
        scores += steps[tree.apply(asked)]
    return scores


def _grown(
    settings: Any, X: Any, targets: Floats, weights: Floats | None, random: Any, classes: int
) -> Any:
    counts, leaf = np.array([classes], np.intp), settings.min_samples_leaf
    criterion = Gini(1, counts) if classes > 1 else MSE(1, len(X))
    splitter = BestSplitter(criterion, max(1, int(np.sqrt(X.shape[1]))), leaf, 0, random, None)
    builder = DepthFirstTreeBuilder(splitter, 2 * leaf, leaf, 0, settings.max_depth or ANY, 0)
    tree = Tree(X.shape[1], counts, 1)
    builder.build(tree, X, targets[:, None], weights, None)
    return tree
