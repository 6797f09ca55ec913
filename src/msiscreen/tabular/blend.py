"""The default for a wide table: the mean of six unlike learners, none of them tuned.

With a few hundred patients, tuning and choosing among learners mostly fit noise, and no one knows
beforehand whether the signal is spread or sparse, linear or not. So each view gets an equal say.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from msiscreen.evaluation.risk import Floats, logit
from msiscreen.tabular.learners import Learner

QUANTILES = 50
# A forest's logits and an SVM's margins spread less than a logistic regression's logits.
STRETCH = 1.5
FOREST_MARGIN = 0.02


class Blend(ClassifierMixin, BaseEstimator):
    """All members see ranks, since radiomics has long tails."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        values, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, truth = np.unique(labels, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError("Only binary classification is supported, and not one class.")
        self.quantiles_ = np.quantile(values, (np.arange(QUANTILES) + 0.5) / QUANTILES, axis=0)
        ranks = self._ranks(values)
        patients, columns = ranks.shape
        # A hundred near copies of a feature should count about as much as one that stands alone.
        echoes = (np.linalg.multi_dot([ranks, ranks.T, ranks]) * ranks).sum(axis=0) / patients**2
        distinct = _unit(1 / np.sqrt(np.maximum(echoes - columns / patients, 1)))
        relevant = _unit(distinct * np.abs((truth - truth.mean()) @ ranks))
        # Under a third of the penalty that would keep all noise out, as suits prediction.
        penalty = 0.3 * np.sqrt(truth.var() * 2 * np.log(columns + 1) / patients)
        even, seed = np.ones(columns), self.random_state
        lasso = {
            "l1_ratio": 1,
            "solver": "liblinear",
            "intercept_scaling": 10,
            "random_state": seed,
        }
        stumps = {"learning_rate": 0.05, "max_depth": 1, "subsample": 0.5, "max_features": 0.1}
        members = [
            (distinct, LogisticRegression(C=10 / columns, max_iter=1000)),
            (relevant, LogisticRegression(C=10 / columns, max_iter=1000)),
            (even, LogisticRegression(C=1 / (patients * penalty), **lasso)),
            (relevant, SVC(gamma=1 / columns, class_weight="balanced")),
            (even, ExtraTreesClassifier(200, min_samples_leaf=3, random_state=seed)),
            (even, GradientBoostingClassifier(n_estimators=200, random_state=seed, **stumps)),
        ]
        self.members_ = [(by, one.fit(ranks * by, truth, sample_weight)) for by, one in members]
        return self

    def decision_function(self, X: Any) -> Floats:
        check_is_fitted(self)
        ranks = self._ranks(validate_data(self, X, dtype=np.float64, reset=False))
        scores = []
        for by, member in self.members_:
            if isinstance(member, ExtraTreesClassifier):
                scores.append(STRETCH * logit(member.predict_proba(ranks)[:, 1], FOREST_MARGIN))
            else:
                stretch = STRETCH if isinstance(member, SVC) else 1
                scores.append(stretch * member.decision_function(ranks * by))
        return np.asarray(np.mean(scores, axis=0))

    def predict(self, X: Any) -> np.ndarray:
        called = self.decision_function(X) > 0
        return np.asarray(self.classes_[called.astype(int)])

    def _ranks(self, values: Floats) -> Floats:
        """Each value's place among the training patients', with mean 0 and variance about 1."""
        places = np.zeros(values.shape)
        for quantile in self.quantiles_:
            places += np.sign(values - quantile)
        return np.asarray(places * np.sqrt(3) / QUANTILES)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _unit(weights: Floats) -> Floats:
    return np.asarray(weights / max(np.sqrt(np.mean(weights**2)), 1e-12))


def blend(columns: int) -> Learner:
    return Learner(Blend(), {}, near_logits=True)
