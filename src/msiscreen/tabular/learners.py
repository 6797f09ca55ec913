"""The learners, each with the grid that it is tuned over by default."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Learner:
    """Grids start with the simplest setting, which wins a tie."""

    estimator: Any
    grid: Mapping[str, list[Any]]
    gives_risk: bool = False


def logistic(columns: int) -> Learner:
    from sklearn.linear_model import LogisticRegression

    grid = {"C": [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0]}
    return Learner(LogisticRegression(max_iter=1000), grid, gives_risk=True)


def svm(columns: int) -> Learner:
    from sklearn.svm import SVC

    # Unweighted, the hinge loss is least when everyone is called negative, and ranks by noise.
    estimator = SVC(class_weight="balanced")
    return Learner(estimator, {"C": [0.1, 1.0, 10.0], "gamma": [0.1 / columns, 1 / columns]})


def random_forest(columns: int) -> Learner:
    from sklearn.ensemble import RandomForestClassifier

    return Learner(RandomForestClassifier(200), {"min_samples_leaf": [10, 3]})


def gradient_boosting(columns: int) -> Learner:
    from sklearn.ensemble import GradientBoostingClassifier

    estimator = GradientBoostingClassifier(
        n_estimators=200, learning_rate=0.03, min_samples_leaf=5, max_features="sqrt"
    )
    return Learner(estimator, {"max_depth": [1, 3]})


def mlp(columns: int) -> Learner:
    from sklearn.neural_network import MLPClassifier

    estimator = MLPClassifier((16,), activation="tanh", solver="lbfgs", max_iter=100)
    return Learner(estimator, {"alpha": [10.0, 3.0, 0.3]})
