"""Trains a network on images: which layers learn, and the augmented batches that they see."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from timm.models import group_parameters
from torch import Tensor

from msiscreen.networks.augmentation import augmented
from msiscreen.networks.backbones import Network
from msiscreen.networks.hardware import Hardware
from msiscreen.networks.sampling import Pairs, Sampler
from msiscreen.study.bags import Image
from msiscreen.study.config.networks import Training


def freeze(network: Network, share: float) -> None:
    """Freeze this share of the blocks that timm defines for the model, from the input on."""
    model: Any = network.model
    blocks = group_parameters(model, model.group_matcher(coarse=False), return_values=True)
    for number in sorted(blocks)[: round(share * len(blocks))]:
        for parameter in blocks[number]:
            parameter.requires_grad_(False)
    for parameter in network.head_parameters():
        parameter.requires_grad_(True)


def image_losses(
    network: Network,
    sampler: Sampler,
    loss: Callable[[Tensor, Pairs], Tensor],
    spec: Training,
    hardware: Hardware,
) -> Callable[[int], Iterator[Tensor]]:
    """Readies the network for training, and gives what yields an epoch's losses."""
    freeze(network, spec.freeze)
    hardware.hold(network)
    workers = torch.get_num_threads() if hardware.device == "cuda" else 0

    def augment(image: Image, label: int, rng: Generator) -> Image:
        if spec.augment == "none" or (spec.augment == "positive" and label != 1):
            return image
        if len(image) == image.shape[1]:
            return augmented(image, spec.augmentations, rng)
        # All views of one spot get the same changes.
        views, seed = np.split(image, len(image) // image.shape[1]), rng.integers(1 << 62)
        names = spec.augmentations
        return np.vstack([augmented(view, names, np.random.default_rng(seed)) for view in views])

    def losses(epoch: int) -> Iterator[Tensor]:
        for images, pairs in sampler.batches(epoch, spec.batch_size, augment, workers):
            yield loss(hardware.forward(network, images), pairs)

    return losses
