"""The training loop of every network: epochs that stop early, and resume after a fault."""

import logging
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import torch._dynamo  # Optimisers import it on first use, which each forked fold would repeat.
from torch import Tensor, nn

from msiscreen.networks.hardware import Hardware
from msiscreen.study.config.networks import Descent
from msiscreen.study.errors import StudyError
from msiscreen.study.fits import best_epoch
from msiscreen.study.names import OPTIMIZERS, resolve
from msiscreen.study.outputs import replacing
from msiscreen.study.progress import Progress

log = logging.getLogger(__name__)
# A new head starts from zero, and must outrun the layers under it.
HEAD_RATE = 10
# Epochs shorter than this share a checkpoint, so that saving never takes most of the time.
SAVE_SECONDS = 5.0

History = list[dict[str, float]]


@dataclass(frozen=True)
class Task:
    """`losses` gives an epoch's `steps` losses, each computed only once the last is dealt with."""

    module: nn.Module
    heads: Iterable[nn.Parameter]
    steps: int
    losses: Callable[[int], Iterable[Tensor]]
    held_out_loss: Callable[[], float] | None


def descend(
    task: Task, spec: Descent, hardware: Hardware, seed: int, checkpoint: Path | None = None
) -> History:
    """Leave the module at its best epoch (its last, with nothing held out); give the history."""
    module, steps = task.module, task.steps
    optimizer = resolve(OPTIMIZERS[spec.optimizer])(_groups(task, spec), spec.learning_rate)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: _rate(spec, step, steps))
    scaler = torch.amp.GradScaler(hardware.device, enabled=hardware.dtype == torch.float16)
    parts: list[Any] = [module, optimizer, schedule, scaler]
    history, best_state = _resumed(checkpoint, parts)
    progress, saved = Progress("batches at most", steps * (spec.epochs - len(history))), time.time()
    while len(history) < spec.epochs and len(history) - best_epoch(history) <= spec.patience:
        # Dropout is then the same whether or not the run was resumed.
        torch.manual_seed(1000 * seed + len(history))
        _training_mode(module)
        total = torch.zeros((), device=hardware.device)
        for loss in task.losses(len(history)):
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()
            schedule.step()
            total += loss.detach()
            progress.advance()
        module.eval()
        record = {"training": float(total) / steps}
        record |= {"held_out": task.held_out_loss()} if task.held_out_loss else {}
        log.debug("epoch %d: %s", len(history) + 1, record)
        if not all(map(math.isfinite, record.values())):
            break
        history.append(record)
        if best_epoch(history) == len(history) - 1:
            best_state = {name: tensor.clone() for name, tensor in module.state_dict().items()}
        if checkpoint and time.time() - saved >= SAVE_SECONDS:
            with replacing(checkpoint) as partial, partial.open("wb") as file:
                torch.save([history, best_state, *(part.state_dict() for part in parts)], file)
            saved = time.time()
    if not best_state:
        raise StudyError(f"Training diverged at learning_rate {spec.learning_rate}. Lower it.")
    module.eval().load_state_dict(best_state)
    return history


def _resumed(checkpoint: Path | None, parts: list[Any]) -> tuple[History, dict[str, Tensor]]:
    if not checkpoint or not checkpoint.exists():
        return [], {}
    try:
        history, best_state, *states = torch.load(checkpoint, "cpu", weights_only=True)
    except (RuntimeError, EOFError, OSError):  # cut short by a loss of power
        return [], {}
    for part, state in zip(parts, states, strict=True):
        part.load_state_dict(state)
    log.info("Resuming after epoch %d.", len(history))
    return history, best_state


def _groups(task: Task, spec: Descent) -> list[dict[str, Any]]:
    head = {id(parameter) for parameter in task.heads}
    groups: dict[tuple[bool, bool], list[nn.Parameter]] = {}
    for parameter in task.module.parameters():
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


def _rate(spec: Descent, step: int, steps: int) -> float:
    if spec.schedule == "constant":
        return 1.0
    warm_up = max(1, min(steps, steps * spec.epochs // 4))
    return min(1, (step + 1) / warm_up) * (1 + math.cos(math.pi * step / (steps * spec.epochs))) / 2


def _training_mode(network: nn.Module) -> None:
    """Frozen layers also keep their batch statistics."""
    network.train()
    for module in network.modules():
        own = list(module.parameters(recurse=False))
        if own and not any(parameter.requires_grad for parameter in own):
            module.training = False
