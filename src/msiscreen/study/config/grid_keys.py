"""Finds a misspelt key in a `grid` before anything runs.

Only the learner's library knows its settings, and importing it takes a second at every start. So
it is asked only about a key that is not among the usual ones.
"""

from collections.abc import Iterator

from msiscreen.study.config.models import Learning
from msiscreen.study.config.study import Config
from msiscreen.study.errors import StudyError
from msiscreen.study.names import resolve

_TREES = {"n_estimators", "max_depth", "min_samples_leaf", "min_samples_split", "max_features"}
_BOOSTS = {"n_estimators", "max_depth", "learning_rate", "subsample", "reg_lambda"}
USUAL = {
    "logistic": {"C", "l1_ratio", "tol", "max_iter", "solver"},
    "svm": {"C", "gamma", "kernel", "tol"},
    "random_forest": _TREES,
    "gradient_boosting": {*_TREES, "learning_rate", "subsample"},
    "mlp": {"alpha", "hidden_layer_sizes", "max_iter"},
    "adaboost": {"n_estimators", "learning_rate"},
    "xgboost": {*_BOOSTS, "colsample_bytree", "min_child_weight"},
    "lightgbm": {*_BOOSTS, "colsample_bytree", "num_leaves", "min_child_samples"},
    "catboost": {"iterations", "depth", "learning_rate", "l2_leaf_reg"},
}


def unknown_grid_keys(config: Config) -> Iterator[str]:
    for part, specs in (("models", config.models), ("ensembles", config.ensembles)):
        for name, spec in specs.items():
            if not isinstance(spec, Learning) or not spec.grid:
                continue
            usual = USUAL.get("logistic" if spec.learner == "auto" else spec.learner, set())
            try:
                if not usual.issuperset(spec.grid):
                    learner = resolve("tabular.search:learner_of")(spec, columns=1)
                    resolve("tabular.search:candidates")(learner, spec)
            except StudyError as error:
                yield f"{part}.{name}.{error}"
