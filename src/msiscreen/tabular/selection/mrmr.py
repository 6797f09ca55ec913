"""Maximum relevance, minimum redundancy."""

import numpy as np
from numpy.typing import ArrayLike

from msiscreen.evaluation.risk import Floats
from msiscreen.tabular.selection.base import Flags, Indices, SupervisedSelector, standardised

LEAST_REDUNDANCY = 0.001  # as in the mrmr package


class Mrmr(SupervisedSelector):
    """Takes `k` features one by one, each with the highest F statistic over its mean absolute
    correlation with those already taken. `order_` lists their columns as they were taken.

    A factor counts as one feature, and enters on its best column.
    """

    def __init__(self, k: int = 150, groups: ArrayLike | None = None) -> None:
        self.k = k
        self.groups = groups

    def _select(self, X: Floats, positive: Flags, factors: Indices) -> Flags:
        scaled = standardised(X) / np.sqrt(len(X))
        label = standardised(positive[:, None].astype(float))[:, 0] / np.sqrt(len(X))
        # For two classes F = (n − 2) r² / (1 − r²), and the constant changes no order.
        explained = np.square(label @ scaled)
        relevance = explained / np.maximum(1 - explained, 1e-12)
        waiting = relevance > 1e-24
        total, redundancy = np.zeros(len(factors)), np.ones(len(factors))
        order: list[int] = []
        while len(order) < self.k and waiting.any():
            scores = np.where(waiting, relevance / redundancy, -1)
            # Copies of a column differ by rounding alone: take the first.
            order.append(int(np.argmax(scores >= scores.max() * (1 - 1e-12))))
            taken = factors == factors[order[-1]]
            waiting &= ~taken
            total += np.abs(scaled[:, taken].T @ scaled).max(axis=0).clip(LEAST_REDUNDANCY)
            redundancy = total / len(order)
            redundancy[redundancy > 1 - 1e-12] = np.inf  # a mere copy comes last
        self.order_ = np.array(order, dtype=np.intp)
        return np.isin(np.arange(len(factors)), self.order_)
