"""Fitted estimators as plain arrays. They depend on no library's file format, and on no C code
that trusts an index."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from msiscreen.evaluation.risk import Floats, expit, logit

CELLS_AT_ONCE = 100_000
DEEPEST = 1000
KERNELS = ("linear", "poly", "rbf", "sigmoid")
ACTIVATIONS = {
    "identity": lambda values: values,
    "logistic": expit,
    "tanh": np.tanh,
    "relu": lambda values: np.maximum(values, 0),
}


def shaped(array: np.ndarray, *shape: int | None, whole_below: int | None = None) -> np.ndarray:
    """The array, if it has this shape (None is any length) and its indices are within bounds."""
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    if whole_below is not None:
        fits &= array.dtype.kind == "i" and bool(((array >= 0) & (array < whole_below)).all())
    if not fits:
        raise ValueError("an array has the wrong shape, or an index out of bounds")
    return array


def _batches(X: Floats, cost: int) -> list[Floats]:
    return np.array_split(X, max(1, min(len(X), len(X) * cost // CELLS_AT_ONCE)))


@dataclass(frozen=True)
class Linear:
    width: int
    weights: Floats
    intercept: float

    def __post_init__(self) -> None:
        shaped(self.weights, self.width)

    @property
    def coef_(self) -> Floats:
        return self.weights[None]

    def decision_function(self, X: Floats) -> Floats:
        return X @ self.weights + self.intercept


@dataclass(frozen=True)
class Kernel:
    width: int
    vectors: Floats
    weights: Floats
    intercept: float
    kernel: str
    gamma: float
    degree: int
    coef0: float

    def __post_init__(self) -> None:
        shaped(self.vectors, len(shaped(self.weights, None)), self.width)
        KERNELS.index(self.kernel)

    def decision_function(self, X: Floats) -> Floats:
        from sklearn.metrics.pairwise import pairwise_kernels

        settings = {"gamma": self.gamma, "degree": self.degree, "coef0": self.coef0}
        parts = [
            pairwise_kernels(rows, self.vectors, self.kernel, filter_params=True, **settings)
            @ self.weights
            for rows in _batches(X, len(self.vectors) // 10)
        ]
        return np.asarray(np.concatenate(parts) + self.intercept)


@dataclass(frozen=True)
class Gaussians:
    """Naive Bayes, with a row of `means` and `variances` for each label."""

    width: int
    means: Floats
    variances: Floats
    intercept: float
    margin: float

    def __post_init__(self) -> None:
        shaped(self.means, 2, self.width)
        shaped(self.variances, 2, self.width)

    def decision_function(self, X: Floats) -> Floats:
        negative, positive = (
            (np.log(variance) + (X - mean) ** 2 / variance).sum(axis=1)
            for mean, variance in zip(self.means, self.variances, strict=True)
        )
        return logit(expit(self.intercept + (negative - positive) / 2), self.margin)


@dataclass(frozen=True)
class Layers:
    """A perceptron. Its probability becomes a logit with this `margin`."""

    width: int
    layers: list[tuple[Floats, Floats]]
    activation: str
    margin: float

    def __post_init__(self) -> None:
        width = self.width
        for weights, biases in self.layers:
            width = len(shaped(biases, shaped(weights, width, None).shape[1]))

    def decision_function(self, X: Floats) -> Floats:
        *hidden, (last, bias) = self.layers
        for weights, biases in hidden:
            X = ACTIVATIONS[self.activation](X @ weights + biases)  # type: ignore[operator]
        return logit(expit(X @ last + bias)[:, 0], self.margin)


@dataclass(frozen=True)
class Trees:
    """`intercept` plus a leaf's `value` from each tree. A leaf is its own child.

    A row goes to a node's first child if its `feature` is at most the `threshold`. With a `margin`,
    the sum is a probability, and the score is `stretch` times its logit.
    """

    width: int
    roots: np.ndarray
    children: np.ndarray
    feature: np.ndarray
    threshold: Floats
    value: Floats
    in_float32: bool
    intercept: float = 0
    margin: float | None = None
    stretch: float = 1

    def __post_init__(self) -> None:
        nodes = len(shaped(self.value, None))
        shaped(self.threshold, nodes)
        shaped(self.feature, nodes, whole_below=self.width)
        shaped(self.children, nodes, 2, whole_below=nodes)
        level = shaped(self.roots, None, whole_below=nodes)
        for _ in range(DEEPEST):
            level = np.unique(self.children[level[self.children[level, 0] != level]])
            if not len(level):
                return
        raise ValueError("a tree has no end")

    def decision_function(self, X: Floats) -> Floats:
        X = X.astype(np.float32 if self.in_float32 else np.float64)
        is_fork = self.children[:, 0] != np.arange(len(self.value))
        sums = [self._sums(rows, is_fork) for rows in _batches(X, len(self.roots))]
        total = np.concatenate(sums) + self.intercept
        return total if self.margin is None else self.stretch * logit(total, self.margin)

    def _sums(self, X: Floats, is_fork: np.ndarray) -> Floats:
        """Every row goes down every tree at once, one level a step."""
        nodes, cells, children = np.tile(self.roots, len(X)), X.ravel(), self.children.ravel()
        moving = np.flatnonzero(is_fork[nodes])
        at, starts = nodes[moving], moving // len(self.roots) * self.width
        while len(moving):
            at = children[2 * at + (cells[starts + self.feature[at]] > self.threshold[at])]
            if not (goes_on := is_fork[at]).all():
                nodes[moving] = at
                moving, at, starts = moving[goes_on], at[goes_on], starts[goes_on]
        return np.asarray(self.value[nodes].reshape(len(X), len(self.roots)).sum(axis=1))


def _blend(width: int, quantiles: Floats, members: list[Any]) -> Any:
    from msiscreen.tabular.blend import QUANTILES, Blend

    blend = Blend()
    blend.n_features_in_, blend.quantiles_ = width, shaped(quantiles, QUANTILES, width)
    blend.members_ = [(shaped(by, width), restore_estimator(own, width)) for by, own in members]
    return blend


FORMS: dict[str, Any] = {
    "linear": Linear,
    "kernel": Kernel,
    "gaussians": Gaussians,
    "layers": Layers,
    "trees": Trees,
    "blend": _blend,
}


def restore_estimator(stored: dict[str, Any], width: int) -> Any:
    """For a matrix of `width` columns."""
    own = dict(stored)
    return FORMS[own.pop("form")](width, **own)
