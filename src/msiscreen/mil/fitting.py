"""Fits attention to patients' embeddings. Inner patients stop and calibrate it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from msiscreen.mil.attention import AttentionNetwork, restored
from msiscreen.mil.batches import Vectors, batches, read_all, read_some
from msiscreen.networks.descent import History, Task, descend
from msiscreen.networks.hardware import Hardware
from msiscreen.networks.objective import Objective
from msiscreen.networks.sampling import Subject
from msiscreen.study.config.networks import MIL_LEARNERS, MilModel
from msiscreen.study.errors import StudyError
from msiscreen.study.fits import StoredFit

# Of the patients' representations, their positions, and how far training has come, from 0 to 1.
Loss = Callable[[Tensor, NDArray[np.int64], float], Tensor]


def fit_attention(
    patients: Mapping[str, Subject],
    spec: MilModel,
    seed: int,
    workspace: Path | None = None,
    parent: StoredFit | None = None,
) -> StoredFit:
    """The patients' bags hold embeddings. Training goes on from a `parent`, if there is one."""
    # The number of threads changes the last bits of a sum.
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    objective = Objective(patients, spec, seed)
    network = restored(parent, spec.dropout) if parent else _new(objective, spec)
    trainer = _Trainer(network, spec, seed, workspace)
    if spec.pretrain:
        if not parent:
            _pretrain(trainer, objective)
        network.requires_grad_(False).classify.requires_grad_(True)

    def loss(pooled: Tensor, patients: NDArray[np.int64], progress: float) -> Tensor:
        logits = network.classify(network.drop(pooled))[:, 0]
        return objective.forward(logits, pooled, patients, progress)

    def held_out_loss() -> float:
        logits = network.classify(trainer.pooled(objective.held_out)).double()
        return objective.held_out_loss(list(logits.detach().cpu().numpy()))

    history = trainer.train("label", objective.learning, objective, loss, held_out_loss)
    scores = np.array([network.look(read_all(one)).logit for one in objective.held_out])
    facts = {"history": history, "trained_with": str(trainer.hardware), "prior": objective.prior}
    return network.stored(facts | objective.calibration(scores))


def _new(objective: Objective, spec: MilModel) -> AttentionNetwork:
    """It z-scores embeddings as the learning patients' are spread, and starts at the prior."""
    rng, moments = np.random.default_rng(0), np.zeros(())
    for subject in objective.learning:
        vectors = read_some(subject, 64, rng).astype(np.float64)
        moments = moments + np.array([vectors.mean(axis=0), np.square(vectors).mean(axis=0)])
    centre, squares = moments / len(objective.learning)
    spread = np.sqrt(np.maximum(squares - centre**2, 0))
    network = AttentionNetwork(len(centre), spec.width, MIL_LEARNERS[spec.learner], spec.dropout)
    network.centre[:] = torch.from_numpy(centre)
    # A feature that is nearly always 0 would otherwise be huge wherever it is not.
    network.spread[:] = torch.from_numpy(np.maximum(spread, spread.mean() / 4 or 1))
    nn.init.zeros_(network.classify.weight)
    nn.init.constant_(network.classify.bias, objective.prior)
    return network


class _Trainer:
    def __init__(
        self, network: AttentionNetwork, spec: MilModel, seed: int, workspace: Path | None
    ) -> None:
        self.hardware = Hardware.choose(spec.precision, training=True)
        self.network = network.to(self.hardware.device)
        self.spec, self.seed, self.workspace = spec, seed, workspace

    def pooled(self, subjects: Sequence[Subject]) -> Tensor:
        with torch.no_grad():
            return torch.cat([self._forward(read_all(one), [one.size]) for one in subjects])

    def train(
        self,
        stage: str,
        subjects: Sequence[Subject],
        extra: nn.Module,
        loss: Loss,
        held_out_loss: Callable[[], float] | None,
    ) -> History:
        spec, steps = self.spec, -(-len(subjects) // self.spec.batch_size)

        def losses(epoch: int) -> Iterator[Tensor]:
            rng = np.random.default_rng([self.seed, epoch])
            drawn = batches(subjects, steps, spec.images_per_patient, rng)
            for step, (patients, vectors, sizes) in enumerate(drawn, epoch * steps):
                yield loss(self._forward(vectors, sizes), patients, step / (steps * spec.epochs))

        module = nn.ModuleList([self.network, extra.to(self.hardware.device)])
        heads = [*self.network.classify.parameters(), *extra.parameters()]
        task = Task(module, heads, steps, losses, held_out_loss)
        return descend(
            task, spec, self.hardware, self.seed, self.workspace and self.workspace / stage
        )

    def _forward(self, vectors: Vectors, sizes: list[int]) -> Tensor:
        device, dtype = self.hardware.device, self.hardware.dtype
        with torch.autocast(device, dtype, enabled=dtype != torch.float32):
            return self.network.forward(torch.from_numpy(vectors).to(device), sizes)


def _pretrain(trainer: _Trainer, objective: Objective) -> None:
    """HE2RNA's first step (Schmauch et al. 2020): predict each patient's z-scored values."""
    learning, held_out = (
        [one for one in part if np.isfinite(one.values).any()]
        for part in (objective.learning, objective.held_out)
    )
    if len(learning) < 4:
        raise StudyError(
            f"pretrain: {len(learning)} training patients have numbers in its source,"
            " and 4 are needed. Add patients, or remove `pretrain`."
        )
    values = np.ma.masked_invalid([one.values for one in [*learning, *held_out]])
    seen = values[: len(learning)]
    scaled = ((values - seen.mean(axis=0)) / seen.std(axis=0)).filled(np.nan)
    targets = torch.from_numpy(scaled).float().to(trainer.hardware.device)
    head = nn.Linear(trainer.spec.width, targets.shape[1])

    def error(pooled: Tensor, wanted: Tensor) -> Tensor:
        known = wanted.isfinite()
        squares = (head(trainer.network.drop(pooled)) - wanted.nan_to_num()).square()
        return (squares * known).sum() / known.sum().clamp(min=1)  # type: ignore[no-any-return]

    def held_out_loss() -> float:
        return float(error(trainer.pooled(held_out), targets[len(learning) :]).detach())

    def loss(pooled: Tensor, patients: NDArray[np.int64], _: float) -> Tensor:
        return error(pooled, targets[patients])

    trainer.train("values", learning, head, loss, held_out_loss if held_out else None)
