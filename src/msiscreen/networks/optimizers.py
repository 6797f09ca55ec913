"""The optimisers, each in PyTorch's fused form."""

from typing import Any

import torch

Groups = list[dict[str, Any]]


def adam(groups: Groups, rate: float) -> torch.optim.Optimizer:
    return torch.optim.Adam(groups, rate, fused=True)


def adamw(groups: Groups, rate: float) -> torch.optim.Optimizer:
    return torch.optim.AdamW(groups, rate, fused=True)


def sgd(groups: Groups, rate: float) -> torch.optim.Optimizer:
    return torch.optim.SGD(groups, rate, momentum=0.9, fused=True)
