"""The training loop: epochs over a sampler, stopped early by a held-out loss."""

import logging
import math
from collections.abc import Callable
from typing import Any

import torch
from numpy.random import Generator
from timm.models import group_parameters
from torch import Tensor, nn

from msiscreen.networks.augmentation import augmented
from msiscreen.networks.backbones import Network
from msiscreen.networks.hardware import Hardware
from msiscreen.networks.sampling import Sampler
from msiscreen.study.bags import Image
from msiscreen.study.config.models import Training
from msiscreen.study.errors import StudyError
from msiscreen.study.names import OPTIMIZERS, resolve
from msiscreen.study.progress import Progress

log = logging.getLogger(__name__)
# A new head starts from zero, and must outrun the pretrained layers under it.
HEAD_RATE = 10


def freeze(network: Network, share: float) -> None:
    """Freeze this share of the blocks that timm defines for the model, from the input on."""
    model: Any = network.model
    blocks = group_parameters(model, model.group_matcher(coarse=False), return_values=True)
    for number in sorted(blocks)[: round(share * len(blocks))]:
        for parameter in blocks[number]:
            parameter.requires_grad_(False)
    for parameter in network.head_parameters():
        parameter.requires_grad_(True)


def train(
    network: Network,
    sampler: Sampler,
    loss: Callable[[Tensor, Tensor], Tensor],
    held_out_loss: Callable[[], float] | None,
    spec: Training,
    hardware: Hardware,
) -> list[dict[str, float]]:
    """Leave the network at its best epoch (its last, with nothing held out); give the history."""
    freeze(network, spec.freeze)
    hardware.hold(network)
    optimizer = resolve(OPTIMIZERS[spec.optimizer])(_groups(network, spec), spec.learning_rate)
    steps = sampler.steps(spec.batch_size)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: _rate(spec, step, steps))
    scaler = torch.amp.GradScaler(hardware.device, enabled=hardware.dtype == torch.float16)
    workers = torch.get_num_threads() if hardware.device == "cuda" else 0
    progress = Progress("batches at most", steps * spec.epochs)

    def augment(image: Image, label: int, rng: Generator) -> Image:
        wanted = spec.augment == "both" or (spec.augment == "positive" and label == 1)
        return augmented(image, spec.augmentations, rng) if wanted else image

    history: list[dict[str, float]] = []
    best, best_state = 0, None
    for epoch in range(spec.epochs):
        _training_mode(network)
        total = torch.zeros((), device=hardware.device)
        for images, labels in sampler.batches(epoch, spec.batch_size, augment, workers):
            value = loss(
                hardware.forward(network, images), torch.from_numpy(labels).to(total.device)
            )
            scaler.scale(value).backward()
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()
            schedule.step()
            total += value.detach()
            progress.advance()
        network.eval()
        record = {"training": float(total) / steps}
        record |= {"held_out": held_out_loss()} if held_out_loss else {}
        log.debug("epoch %d: %s", epoch + 1, record)
        if not all(map(math.isfinite, record.values())):
            break
        history.append(record)
        if not held_out_loss or record["held_out"] <= history[best]["held_out"]:
            best, best_state = epoch, {name: t.clone() for name, t in network.state_dict().items()}
        elif epoch - best >= spec.patience:
            break
    if best_state is None:
        raise StudyError(f"Training diverged at learning_rate {spec.learning_rate}. Lower it.")
    network.load_state_dict(best_state)
    return history


def _groups(network: Network, spec: Training) -> list[dict[str, Any]]:
    head = {id(parameter) for parameter in network.head_parameters()}
    groups: dict[tuple[bool, bool], list[nn.Parameter]] = {}
    for parameter in network.parameters():
        if parameter.requires_grad:
            groups.setdefault((id(parameter) in head, parameter.ndim > 1), []).append(parameter)
    return [
        {
            "params": parameters,
            "lr": spec.learning_rate * (HEAD_RATE if is_head else 1),
            "weight_decay": spec.weight_decay if is_matrix else 0.0,
        }
        for (is_head, is_matrix), parameters in groups.items()
    ]


def _rate(spec: Training, step: int, steps: int) -> float:
    if spec.schedule == "constant":
        return 1.0
    warm_up = max(1, min(steps, steps * spec.epochs // 4))
    return min(1, (step + 1) / warm_up) * (1 + math.cos(math.pi * step / (steps * spec.epochs))) / 2


def _training_mode(network: Network) -> None:
    """Frozen layers also keep their batch statistics."""
    network.train()
    for module in network.modules():
        own = list(module.parameters(recurse=False))
        if own and not any(parameter.requires_grad for parameter in own):
            module.training = False
