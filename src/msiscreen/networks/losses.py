"""Losses for a batch of logits. `weights` has one weight an image."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

# Keeps the overlap losses defined, and pushing scores down, in a batch with no positive.
SMOOTH = 1.0


def bce(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, labels, weights)


def focal(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Lin et al. (2017): (1 − p)² times the cross-entropy, where p is that of the true class."""
    entropy = binary_cross_entropy_with_logits(logits, labels, reduction="none")
    return (weights * (1 - torch.exp(-entropy)) ** 2 * entropy).mean()


def _overlap(logits: Tensor, labels: Tensor, weights: Tensor, miss_cost: float) -> Tensor:
    """Soft TP / (TP + (1 − c) FP + c FN): precision for c = 0, recall for c = 1."""
    called = torch.sigmoid(logits)
    hits = (weights * called * labels).sum()
    false_alarms = (weights * called * (1 - labels)).sum()
    misses = (weights * (1 - called) * labels).sum()
    return (hits + SMOOTH) / (hits + (1 - miss_cost) * false_alarms + miss_cost * misses + SMOOTH)


def tversky(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Salehi et al. (2017), with 0.3 on false positives and 0.7 on false negatives."""
    return 1 - _overlap(logits, labels, weights, 0.7)


def focal_tversky(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Abraham and Khan (2019): the Tversky loss to the power 3/4."""
    return (tversky(logits, labels, weights).clamp(min=0) + 1e-7) ** 0.75


def soft_fbeta(logits: Tensor, labels: Tensor, weights: Tensor, beta: float = 2.0) -> Tensor:
    return 1 - _overlap(logits, labels, weights, beta**2 / (1 + beta**2))


def soft_precision_recall(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy, plus the mean shortfall of soft precision and soft recall."""
    precision, recall = (_overlap(logits, labels, weights, cost) for cost in (0.0, 1.0))
    return bce(logits, labels, weights) + 1 - (precision + recall) / 2
