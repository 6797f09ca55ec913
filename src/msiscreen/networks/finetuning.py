"""Fine-tunes a network on patients. Inner patients stop, choose and calibrate it."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from msiscreen.evaluation.risk import Floats, expit
from msiscreen.evaluation.thresholds import youden
from msiscreen.networks.backbones import restored
from msiscreen.networks.descent import History, Task, descend
from msiscreen.networks.hardware import Hardware
from msiscreen.networks.inference import Runner
from msiscreen.networks.objective import Objective
from msiscreen.networks.pooling import branch_logit, pool
from msiscreen.networks.sampling import Pairs, Sampler, Subject
from msiscreen.networks.training import image_losses
from msiscreen.study.bags import read_items
from msiscreen.study.config.networks import NetworkModel
from msiscreen.study.fits import StoredFit

BRANCH_WIDTH = 16


def fine_tune(
    start: StoredFit,
    patients: Mapping[str, Subject],
    spec: NetworkModel,
    seed: int,
    workspace: Path | None = None,
    is_parent: bool = False,
) -> StoredFit:
    """`start` is a fetched backbone, or any fitted network. Only a parent keeps its head.

    With the `workspace` of an interrupted call, training goes on from its last epoch.
    """
    fits = (
        _Tuning(start, patients, one, seed, is_parent).fit(workspace and workspace / str(number))
        for number, one in enumerate(_candidates(spec))
    )
    return min(fits, key=lambda fit: fit.facts["inner_log_loss"])


def _candidates(spec: NetworkModel) -> Iterator[NetworkModel]:
    for values in itertools.product(*spec.search.values()):
        yield spec.model_copy(update=dict(zip(spec.search, values, strict=True)))


class _Tuning:
    def __init__(
        self,
        start: StoredFit,
        patients: Mapping[str, Subject],
        spec: NetworkModel,
        seed: int,
        is_parent: bool,
    ) -> None:
        torch.manual_seed(seed)
        self.spec, self.seed = spec, seed
        self.hardware = Hardware.choose(spec.precision, training=True)
        self.objective, self.network = Objective(patients, spec, seed), restored(start)
        first = self.objective.learning[0]
        height, width, _ = read_items(*first.locate(0)).shape
        views, prior = height // width, self.objective.prior
        if not is_parent:
            self.network.new_head(torch.full([views], prior / views))
        self.branch = _branch(len(first.values), start.facts.get("branch") if is_parent else None)
        self.extras = nn.ModuleList([self.objective, self.branch]).to(self.hardware.device)
        self.pooling: dict[str, Any] = {"pooling": spec.pooling, "k": spec.top_k, "prior": prior}

    def fit(self, folder: Path | None) -> StoredFit:
        spec, objective = self.spec, self.objective
        scoring = Hardware.choose(spec.precision)
        history = self._round(None, folder and folder / "first")
        if spec.relabel != "none":
            logits = self._whole(objective.learning, scoring)
            labels = np.repeat([one.label for one in objective.learning], [*map(len, logits)])
            cut = youden(labels, np.concatenate(logits))
            # A negative patient has no positive image, whatever the first round says.
            targets: list[Any] = [
                float(one.label) * (expit(own) if spec.relabel == "soft" else own >= cut)
                for one, own in zip(objective.learning, logits, strict=True)
            ]
            history = self._round(targets, folder and folder / "second")
        facts = {
            "pooling": self.pooling,
            "branch": self._branch_weights(),
            "chosen": {key: getattr(spec, key) for key in spec.search},
            "history": history,
            "trained_with": str(self.hardware),
        }
        return self.network.stored(facts | self._calibration(scoring))

    def _round(self, targets: list[Floats] | None, checkpoint: Path | None) -> History:
        spec, objective, network = self.spec, self.objective, self.network
        sampler = Sampler(objective.learning, spec.images_per_patient, self.seed)
        steps, done = sampler.steps(spec.batch_size), itertools.count()
        values = torch.tensor([one.values for one in objective.learning]).to(self.hardware.device)
        seen: dict[str, Tensor] = {}

        def loss(outputs: Tensor, pairs: Pairs) -> Tensor:
            logits, patients = outputs[:, 0], pairs[:, 0].copy()
            if len(self.branch):
                logits = logits + self.branch(values[patients])[:, 0]
            own = torch.tensor([targets[one][at] for one, at in pairs]).float() if targets else None
            features = seen["features"].reshape(len(pairs), -1)
            progress = next(done) / (steps * spec.epochs)
            return objective.forward(logits, features, patients, progress, own)

        def losses(epoch: int) -> Iterator[Tensor]:
            nonlocal done
            done = itertools.count(epoch * steps)
            head = network.model.get_classifier()
            with head.register_forward_pre_hook(lambda _, given: seen.update(features=given[0])):
                yield from of_images(epoch)

        def held_out_loss() -> float:
            if targets:  # Held-out images have no such labels, so their patients are judged.
                return float(self._calibration(self.hardware)["inner_log_loss"])
            return objective.held_out_loss(self._whole(objective.held_out, self.hardware))

        of_images = image_losses(network, sampler, loss, spec, self.hardware)
        heads = [*network.head_parameters(), *self.extras.parameters()]
        task = Task(nn.ModuleList([network, self.extras]), heads, steps, losses, held_out_loss)
        return descend(task, spec, self.hardware, self.seed, checkpoint)

    def _logits(self, subjects: Sequence[Subject], hardware: Hardware) -> list[Floats]:
        bags = [bag for one in subjects for bag, _ in one.bags]
        logits = Runner(self.network, hardware).logits_together(bags)
        return np.split(logits, np.cumsum([one.size for one in subjects])[:-1])

    def _offsets(self, subjects: Sequence[Subject]) -> Floats:
        branch = self._branch_weights()
        return np.array([branch_logit(branch, one.values) for one in subjects])

    def _whole(self, subjects: Sequence[Subject], hardware: Hardware) -> list[Floats]:
        """Each image's logit as it is trained: with the branch's."""
        return [*map(np.add, self._logits(subjects, hardware), self._offsets(subjects))]

    def _calibration(self, hardware: Hardware) -> dict[str, Any]:
        held_out = self.objective.held_out
        pooled = [pool(own, **self.pooling) for own in self._logits(held_out, hardware)]
        return self.objective.calibration(self._offsets(held_out) + pooled)

    def _branch_weights(self) -> list[Any]:
        return [parameter.tolist() for parameter in self.branch.parameters()]


def _branch(columns: int, weights: list[Any] | None) -> nn.Sequential:
    """A hidden layer on the patient's columns, which joins the images in the last layer."""
    if not columns:
        return nn.Sequential()
    last = nn.Linear(BRANCH_WIDTH, 1, bias=False)
    nn.init.zeros_(last.weight)
    branch = nn.Sequential(nn.Linear(columns, BRANCH_WIDTH), nn.ReLU(), last)
    for parameter, values in zip(branch.parameters(), weights or [], strict=False):
        parameter.data = torch.tensor(values)
    return branch
