"""What a network learns a patient's label by: who is held out, the loss, and the map to a risk."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from msiscreen.evaluation.risk import Floats, fit_risk_map, log_loss, logit
from msiscreen.networks.adversary import Adversary, unconfounding_weights
from msiscreen.networks.sampling import Subject
from msiscreen.study.config.networks import Supervised
from msiscreen.study.names import LOSSES, resolve
from msiscreen.study.splits import shuffled


def inner_patients(labels: Mapping[str, int], share: float, seed: int) -> list[str]:
    """A stratified share of the training patients, with at least two of each class."""
    chosen = []
    for label in (0, 1):
        # Another seed than the split's, whose order decided the folds.
        patients = shuffled([id_ for id_, own in labels.items() if own == label], seed + 1)
        chosen += patients[: max(2, round(share * len(patients)))]
    return sorted(chosen)


class Objective(nn.Module):
    """Gradients come from `learning`. The `held_out` patients stop, choose and calibrate."""

    labels: Tensor
    weights: Tensor

    def __init__(self, patients: Mapping[str, Subject], spec: Supervised, seed: int) -> None:
        super().__init__()
        labels = {patient: subject.label for patient, subject in patients.items()}
        inner = inner_patients(labels, spec.inner_share, seed)
        self.learning = [patients[patient] for patient in sorted(patients.keys() - set(inner))]
        self.held_out = [patients[patient] for patient in inner]
        self.spec, self.loss = spec, resolve(LOSSES[spec.loss])
        self.truth = np.array([subject.label for subject in self.held_out])
        self.prevalence = float(np.mean(list(labels.values())))
        is_weighted = spec.imbalance == "weights"
        # The logit of a patient about whom nothing is known.
        self.prior = 0.0 if is_weighted else float(logit(self.prevalence))
        self.by_class = (0.5 / np.array([1 - self.prevalence, self.prevalence])) ** is_weighted
        own = [subject.label for subject in self.learning]
        for name, values in (("labels", own), ("weights", self._weights(self.learning))):
            self.register_buffer(name, torch.tensor(values).float(), persistent=False)
        self.adversary = Adversary(self.learning, spec.unlearn) if spec.unlearn else None

    def forward(
        self,
        logits: Tensor,
        features: Tensor,
        patients: NDArray[np.int64],
        progress: float,
        targets: Tensor | None = None,
    ) -> Tensor:
        """`patients` are positions in `learning`, and `progress` runs from 0 to 1."""
        who = torch.from_numpy(patients).to(logits.device)
        wanted = self.labels[who] if targets is None else targets.to(logits.device)
        loss: Tensor = self.loss(logits, wanted, self.weights[who])
        if self.adversary:
            loss = loss + self.adversary(features.float(), who, self.spec.unlearn_weight, progress)
        return loss

    def held_out_loss(self, logits: Sequence[Floats]) -> float:
        """From any number of logits for each held-out patient, who all weigh the same."""
        sizes = np.array([len(own) for own in logits])
        weights = self._weights(self.held_out) * sizes.mean() / sizes
        labels = np.repeat(self.truth, sizes).astype(np.float64)
        parts = np.concatenate(logits), labels, np.repeat(weights, sizes)
        return float(self.loss(*map(torch.from_numpy, parts)))

    def calibration(self, scores: Floats) -> dict[str, Any]:
        """A fit's facts, from one score for each held-out patient."""
        risk = fit_risk_map(scores, self.truth, self.prevalence)
        return {"risk": asdict(risk), "inner_log_loss": log_loss(self.truth, risk.logits(scores))}

    def _weights(self, subjects: Sequence[Subject]) -> Floats:
        weights: Floats = self.by_class[[subject.label for subject in subjects]]
        # Or the loss, and early stopping, would reward the shortcut that the adversary fights.
        return weights * unconfounding_weights(subjects) if self.spec.unlearn else weights
