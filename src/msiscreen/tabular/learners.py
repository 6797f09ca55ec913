"""The learners, each with the grid that it is tuned over by default."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from msiscreen.evaluation.ranking import Labels
from msiscreen.evaluation.risk import Floats, logit

# A forest can vote 0 or 1, whose logits would otherwise decide the calibration alone.
PROBABILITY_MARGIN = 0.005


@dataclass(frozen=True)
class Learner:
    """Grids start with the simplest setting, which wins a tie."""

    estimator: Any
    grid: Mapping[str, list[Any]]
    gives_risk: bool = False
    near_logits: bool = False
    # Sets an unfitted estimator's starting point from the labels.
    start: Callable[[Any, Labels], None] = lambda estimator, labels: None
    # Turns a fitted estimator into the form that is stored.
    storable: Callable[[Any], Any] = lambda estimator: estimator
    more_settings: Sequence[str] = ()
    # For the default grid and no weights: what a fit to (X, y) would give new rows, but sooner.
    shortcut: Callable[[Any, Floats, Labels, Floats], Floats] | None = None


def logistic(columns: int) -> Learner:
    from sklearn.linear_model import LogisticRegression

    grid = {"C": [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0]}

    def initial_bias(estimator: Any, labels: Labels) -> None:
        """The CT paper's start, taken as log(positives / negatives). It moves no optimum."""
        estimator.coef_ = np.zeros((1, columns))
        estimator.intercept_ = np.log([labels.sum() / (labels == 0).sum()])

    estimator = LogisticRegression(max_iter=1000, warm_start=True)
    return Learner(estimator, grid, gives_risk=True, start=initial_bias)


def svm(columns: int) -> Learner:
    from sklearn.svm import SVC

    # Unweighted, the hinge loss is least when everyone is called negative, and ranks by noise.
    estimator = SVC(class_weight="balanced")
    return Learner(estimator, {"C": [0.1, 1.0, 10.0], "gamma": [0.1 / columns, 1 / columns]})


def random_forest(columns: int) -> Learner:
    from sklearn.ensemble import RandomForestClassifier

    from msiscreen.tabular.trees import forest_probabilities

    def shortcut(*given: Any) -> Floats:
        return logit(forest_probabilities(*given), PROBABILITY_MARGIN)

    return Learner(RandomForestClassifier(200), {"min_samples_leaf": [10, 3]}, shortcut=shortcut)


def gradient_boosting(columns: int) -> Learner:
    from sklearn.ensemble import GradientBoostingClassifier

    from msiscreen.tabular.trees import boosting_logits

    estimator = GradientBoostingClassifier(
        n_estimators=200, learning_rate=0.03, min_samples_leaf=5, max_features="sqrt"
    )
    return Learner(estimator, {"max_depth": [1, 3]}, shortcut=boosting_logits)


def mlp(columns: int) -> Learner:
    from sklearn.neural_network import MLPClassifier

    estimator = MLPClassifier((16,), activation="tanh", solver="lbfgs", max_iter=100)
    return Learner(estimator, {"alpha": [10.0, 3.0, 0.3]})


def adaboost(columns: int) -> Learner:
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.tree import DecisionTreeClassifier

    stump = DecisionTreeClassifier(max_depth=1, max_features=min(columns, 100))
    return Learner(AdaBoostClassifier(stump, n_estimators=100), {"learning_rate": [0.1, 0.5]})
