"""Pools the logits of a patient's images into one score, on the logit scale."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from msiscreen.evaluation.risk import Floats, expit, logit
from msiscreen.study.names import POOLINGS, resolve

MARGIN = 1e-4


def mean(probabilities: Floats, k: int) -> float:
    return float(probabilities.mean())


def median(probabilities: Floats, k: int) -> float:
    return float(np.median(probabilities))


def majority(probabilities: Floats, k: int) -> float:
    """The share of images called positive, moved off 0 and 1 so that its logit stays moderate."""
    return 0.02 + 0.96 * float(np.mean(probabilities >= 0.5))


def top_k(probabilities: Floats, k: int) -> float:
    return float(np.sort(probabilities)[-k:].mean())


def pool(logits: Floats, pooling: str, k: int, prior: float) -> float:
    """`prior` is the logit of an image that tells nothing, about which a majority is counted."""
    centred = logits - prior if pooling == "majority" else logits
    return float(logit(resolve(POOLINGS[pooling])(expit(centred), k), MARGIN))


def branch_logit(weights: Sequence[Any], values: Sequence[float]) -> float:
    """What a clinical branch adds to a patient's logit."""
    if not weights:
        return 0.0
    first, bias, last = map(np.array, weights)
    return float(last[0] @ np.maximum(first @ np.array(values) + bias, 0))
