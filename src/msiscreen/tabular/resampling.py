"""SMOTE that gives every synthetic patient real categories."""

import numpy as np

from msiscreen.evaluation.ranking import Labels
from msiscreen.evaluation.risk import Floats
from msiscreen.tabular.encoding import blocks_of

NEIGHBOURS = 5


def smote(X: Floats, y: Labels, groups: np.ndarray, seed: int) -> tuple[Floats, Labels]:
    """Balance a z-scored matrix. One-hot blocks and yes/no columns are never interpolated."""
    from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC

    levels = 1 + (np.diff(np.sort(X, axis=0), axis=0) != 0).sum(axis=0)
    factors = [block for block in blocks_of(groups, X.shape[1]) if levels[block].max() <= 2]
    continuous = np.flatnonzero(levels > 2)
    patterns = [np.unique(X[:, block], axis=0, return_inverse=True) for block in factors]
    coded = np.column_stack([*(codes.ravel() for _, codes in patterns), X[:, continuous]])
    options = {"k_neighbors": min(NEIGHBOURS, np.bincount(y).min() - 1), "random_state": seed}
    if factors and len(continuous):
        sampler = SMOTENC(list(range(len(factors))), **options)
    else:
        sampler = SMOTEN(**options) if factors else SMOTE(**options)
    coded, labels = sampler.fit_resample(coded, y)
    balanced = np.empty((len(labels), X.shape[1]))
    balanced[:, continuous] = coded[:, len(factors) :]
    for position, (block, (rows, _)) in enumerate(zip(factors, patterns, strict=True)):
        balanced[:, block] = rows[coded[:, position].astype(int)]
    return balanced, labels
