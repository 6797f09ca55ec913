"""Fine-tunes a network on patients. Inner patients stop, choose and calibrate it."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor

from msiscreen.evaluation.risk import Floats, fit_risk_map, log_loss, logit
from msiscreen.networks.backbones import restored
from msiscreen.networks.hardware import Hardware
from msiscreen.networks.inference import Runner
from msiscreen.networks.pooling import pool
from msiscreen.networks.sampling import Sampler, Subject
from msiscreen.networks.training import train
from msiscreen.study.config.models import NetworkModel
from msiscreen.study.fits import StoredFit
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


def fine_tune(
    start: StoredFit, patients: Mapping[str, Subject], spec: NetworkModel, seed: int
) -> StoredFit:
    """`start` is a fetched backbone, or any fitted network whose head is to be replaced."""
    labels = {patient: subject.label for patient, subject in patients.items()}
    inner = inner_patients(labels, spec.inner_share, seed)
    learning = [patients[patient] for patient in sorted(patients.keys() - set(inner))]
    held_out = [patients[patient] for patient in inner]
    prevalence = float(np.mean(list(labels.values())))
    fits = (_fit_one(start, learning, held_out, one, prevalence, seed) for one in _candidates(spec))
    return min(fits, key=lambda fit: fit.facts["inner_log_loss"])


def _candidates(spec: NetworkModel) -> Iterator[NetworkModel]:
    for values in itertools.product(*spec.search.values()):
        yield spec.model_copy(update=dict(zip(spec.search, values, strict=True)))


def _fit_one(
    start: StoredFit,
    learning: Sequence[Subject],
    held_out: Sequence[Subject],
    spec: NetworkModel,
    prevalence: float,
    seed: int,
) -> StoredFit:
    torch.manual_seed(seed)
    hardware = Hardware.choose(spec.precision, training=True)
    is_weighted = spec.imbalance == "weights"
    prior = 0.0 if is_weighted else float(logit(prevalence))
    class_weights = torch.tensor([0.5 / (1 - prevalence), 0.5 / prevalence]) ** int(is_weighted)
    network = restored(start)
    network.new_head(torch.tensor([prior]))
    loss = resolve(LOSSES[spec.loss])
    truth = np.array([subject.label for subject in held_out])
    on_device = class_weights.to(hardware.device)

    def batch_loss(outputs: Tensor, labels: Tensor) -> Tensor:
        return loss(outputs[:, 0], labels.float(), on_device[labels])  # type: ignore[no-any-return]

    def held_out_logits(runner: Runner) -> list[Floats]:
        return [np.concatenate([runner.logits(bag) for bag, _ in one.bags]) for one in held_out]

    def held_out_loss() -> float:
        logits = held_out_logits(Runner(network, hardware))
        sizes = np.array([len(own) for own in logits])
        labels = torch.from_numpy(np.repeat(truth, sizes))
        weights = class_weights[labels] * torch.from_numpy(np.repeat(sizes.mean() / sizes, sizes))
        return float(loss(torch.from_numpy(np.concatenate(logits)), labels.double(), weights))

    sampler = Sampler(learning, spec.images_per_patient, seed)
    history = train(network, sampler, batch_loss, held_out_loss, spec, hardware)
    logits = held_out_logits(Runner(network, Hardware.choose(spec.precision)))
    pooling = {"pooling": spec.pooling, "k": spec.top_k, "prior": prior}
    scores = np.array([pool(own, spec.pooling, spec.top_k, prior) for own in logits])
    risk = fit_risk_map(scores, truth, prevalence)
    return network.stored(
        {
            "pooling": pooling,
            "risk": asdict(risk),
            "chosen": {key: getattr(spec, key) for key in spec.search},
            "inner_log_loss": log_loss(truth, risk.logits(scores)),
            "history": history,
            "trained_with": str(hardware),
        }
    )
