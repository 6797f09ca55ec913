"""A head that learns a column from the features, and whose reversed gradient removes it."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from msiscreen.evaluation.risk import Floats
from msiscreen.networks.sampling import Subject
from msiscreen.study.errors import StudyError

# The ridge penalty, as a share of the features' whole variance.
PENALTY = 0.5
MOST_GROUPS = 200


def unconfounding_weights(subjects: Sequence[Subject]) -> Floats:
    """P(label) P(group) / P(label, group): under them, the group says nothing of the label."""
    labels, groups = np.array([one.label for one in subjects]), _numbered(subjects)
    cells = 2 * groups + labels
    expected = np.bincount(labels)[labels] * np.bincount(groups)[groups]
    weights = expected / np.bincount(cells)[cells]
    return np.asarray(weights / weights.mean())


def _numbered(subjects: Sequence[Subject]) -> np.ndarray:
    return np.unique([one.group for one in subjects], return_inverse=True)[1]


class Adversary(nn.Module):
    """Gradient reversal (Ganin and Lempitsky 2015), with a ridge head solved anew for each batch.

    A head that is trained along lags behind, and the features then swap the groups back and forth
    instead of forgetting them. It predicts only what the label does not say of the group: where
    prevalence differs between groups, the label tells them apart, and must not be unlearnt.
    """

    surprises: Tensor
    roots: Tensor

    def __init__(self, subjects: Sequence[Subject], column: str) -> None:
        super().__init__()
        groups, labels = _numbered(subjects), np.array([one.label for one in subjects])
        known = np.array([bool(one.group) for one in subjects])
        if not 2 <= (count := len(set(groups[known]))) <= MOST_GROUPS:
            raise StudyError(
                f"unlearn: the training patients have {count} values of '{column}', and 2 to "
                f"{MOST_GROUPS} are needed. Name a column of categories."
            )
        weights, marks = unconfounding_weights(subjects) * known, np.eye(groups.max() + 1)[groups]
        mass = np.eye(2)[labels].T @ (weights[:, None] * marks)
        usual = mass / mass.sum(axis=1, keepdims=True).clip(min=1e-9)
        for name, own in (("surprises", marks - usual[labels]), ("roots", weights[:, None] ** 0.5)):
            self.register_buffer(name, torch.from_numpy(own).float(), persistent=False)

    def forward(self, features: Tensor, who: Tensor, weight: float, progress: float) -> Tensor:
        """The head's loss. The features get its gradient reversed, and gently at first."""
        strength = weight * math.tanh(20 * progress)
        reversing = (1 + strength) * features.detach() - strength * features
        centred = reversing - reversing.mean(dim=0)
        given = self.roots[who] * centred * (centred.square().sum() + 1e-6).rsqrt()
        wanted = self.roots[who] * self.surprises[who]
        with torch.no_grad():
            ridge = given @ given.T + PENALTY * torch.eye(len(who), device=who.device)
            head = given.T @ torch.linalg.solve(ridge, wanted)
        error: Tensor = (given @ head - wanted).square().sum(dim=1).mean()
        return error
