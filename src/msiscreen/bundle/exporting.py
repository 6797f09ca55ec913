"""Writes each library's fitted estimator in one of the forms of `estimators`."""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from msiscreen.bundle.estimators import restore_estimator
from msiscreen.tabular.learners import PROBABILITY_MARGIN

Stored = dict[str, Any]
# A leaf's value, or a fork: the feature, the threshold, and the branches at most and above it.
Node = float | tuple[int, float, "Node", "Node"]


def export_estimator(estimator: Any, width: int) -> Stored:
    stored = EXPORTERS[getattr(estimator, "library", type(estimator).__name__)](estimator)
    if stored["form"] == "trees" and "margin" not in stored:
        # Each library has its own idea of where boosting starts. One row tells.
        origin, trees = np.zeros((1, width)), restore_estimator(stored, width)
        offset = estimator.decision_function(origin) - trees.decision_function(origin)
        stored["intercept"] = float(offset[0])
    return stored


def _linear(model: Any) -> Stored:
    return {"form": "linear", "weights": model.coef_[0], "intercept": float(model.intercept_[0])}


def _kernel(model: Any, stretch: float = 1) -> Stored:
    return {
        "form": "kernel",
        "vectors": model.support_vectors_,
        "weights": stretch * model.dual_coef_[0],
        "intercept": stretch * float(model.intercept_[0]),
        "gamma": float(model._gamma),
        **{key: getattr(model, key) for key in ("kernel", "degree", "coef0")},
    }


def _gaussians(model: Any) -> Stored:
    return {
        "form": "gaussians",
        "means": model.theta_,
        "variances": model.var_,
        "intercept": float(np.diff(np.log(model.class_prior_))[0]),
        "margin": PROBABILITY_MARGIN,
    }


def _layers(model: Any) -> Stored:
    layers = list(zip(model.coefs_, model.intercepts_, strict=True))
    own = {"activation": model.activation, "margin": PROBABILITY_MARGIN}
    return {"form": "layers", "layers": layers, **own}


def _trees(trees: Iterable[Node], in_float32: bool = True) -> Stored:
    rows: list[tuple[float, ...]] = []

    def add(node: Node) -> int:
        if isinstance(node, tuple):
            rows.append((add(node[2]), add(node[3]), node[0], node[1], 0))
        else:
            rows.append((len(rows), len(rows), 0, 0, node))
        return len(rows) - 1

    roots, table = np.array([add(tree) for tree in trees]), np.array(rows, np.float64)
    return {
        "form": "trees",
        "roots": roots,
        "children": table[:, :2].astype(np.int64),
        "feature": table[:, 2].astype(np.int64),
        "threshold": table[:, 3],
        "value": table[:, 4],
        "in_float32": in_float32,
    }


def _linked(left: Any, right: Any, feature: Any, threshold: Any, value: Any) -> Node:
    """From arrays in which a leaf's children are −1."""

    def node(at: int) -> Node:
        if left[at] < 0:
            return float(value[at])
        return feature[at], threshold[at], node(left[at]), node(right[at])

    return node(0)


def _of_sklearn(models: Iterable[Any], leaves: Callable[[Any, int], Any]) -> Iterator[Node]:
    for at, tree in enumerate(model.tree_ for model in models):
        values = leaves(tree.value[:, 0], at)
        yield _linked(tree.children_left, tree.children_right, tree.feature, tree.threshold, values)


def _forest(model: Any, margin: float = PROBABILITY_MARGIN) -> Stored:
    trees = model.estimators_
    votes = _of_sklearn(trees, lambda shares, _: shares[:, 1] / len(trees))
    return {**_trees(votes), "margin": margin}


def _boosted(model: Any) -> Stored:
    rate = model.learning_rate
    return _trees(_of_sklearn(model.estimators_[:, 0], lambda values, _: rate * values[:, 0]))


def _adaboost(model: Any) -> Stored:
    say = 2 * model.estimator_weights_ / model.estimator_weights_.sum()
    return _trees(
        _of_sklearn(model.estimators_, lambda shares, at: say[at] * (2 * shares.argmax(axis=1) - 1))
    )


def _xgboost(stored: Any) -> Stored:
    booster = json.loads(stored.model().save_raw("json"))["learner"]["gradient_booster"]
    trees = booster.get("gbtree", booster)["model"]["trees"]

    def node(tree: Stored, weight: float) -> Node:
        numbers = np.array(tree["split_conditions"], np.float32)
        # XGBoost goes left below the condition, and keeps a leaf's value in its place.
        at_most = np.nextafter(numbers, np.float32(-np.inf))
        links = tree["left_children"], tree["right_children"], tree["split_indices"]
        return _linked(*links, at_most, weight * numbers.astype(np.float64))

    return _trees(map(node, trees, booster.get("weight_drop", [1] * len(trees))))


def _lightgbm(stored: Any) -> Stored:
    def node(own: Stored) -> Node:
        if "leaf_value" in own:
            return float(own["leaf_value"])
        branches = node(own["left_child"]), node(own["right_child"])
        return own["split_feature"], own["threshold"], *branches

    trees = stored.model().dump_model()["tree_info"]
    return _trees((node(tree["tree_structure"]) for tree in trees), in_float32=False)


def _catboost(stored: Any) -> Stored:
    with tempfile.TemporaryDirectory() as folder:
        stored.model().save_model(file := Path(folder, "model.json"), format="json")
        model = json.loads(file.read_bytes())

    def fork(split: Stored, left: Node, right: Node) -> Node:
        return split["float_feature_index"], float(np.float32(split["border"])), left, right

    def symmetric(splits: list[Stored], leaves: list[float]) -> Node:
        """The first split gives the lowest bit of a leaf's number."""
        if not splits:
            return float(leaves[0])
        return fork(splits[0], *(symmetric(splits[1:], leaves[bit::2]) for bit in (0, 1)))

    def nested(own: Stored) -> Node:
        if "value" in own:
            return float(own["value"])
        return fork(own["split"], nested(own["left"]), nested(own["right"]))

    if "trees" in model:
        return _trees(map(nested, model["trees"]))
    return _trees(symmetric(own["splits"], own["leaf_values"]) for own in model["oblivious_trees"])


def _blend(model: Any) -> Stored:
    from msiscreen.tabular.blend import FOREST_MARGIN, STRETCH

    def export(member: Any) -> Stored:
        if type(member).__name__ == "SVC":
            return _kernel(member, STRETCH)
        if type(member).__name__ == "ExtraTreesClassifier":
            return {**_forest(member, FOREST_MARGIN), "stretch": STRETCH}
        return export_estimator(member, model.n_features_in_)

    members = [(by, export(member)) for by, member in model.members_]
    return {"form": "blend", "quantiles": model.quantiles_, "members": members}


# By an estimator's class, or a stored booster's library.
EXPORTERS: dict[str, Callable[[Any], Stored]] = {
    "LogisticRegression": _linear,
    "SVC": _kernel,
    "GaussianNB": _gaussians,
    "MLPClassifier": _layers,
    "RandomForestClassifier": _forest,
    "GradientBoostingClassifier": _boosted,
    "AdaBoostClassifier": _adaboost,
    "xgboost": _xgboost,
    "lightgbm": _lightgbm,
    "catboost": _catboost,
    "Blend": _blend,
}
