"""Grad-CAM (Selvaraju et al., 2017) for timm's convolutional networks, ViTs and Swins."""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from msiscreen.evaluation.risk import Floats
from msiscreen.networks.backbones import Network
from msiscreen.study.bags import Image


def grad_cam(network: Network, image: Image, direction: Floats) -> NDArray[np.float32] | None:
    """Where in a stored image the network finds what raises `direction` · its outputs.

    For a fitted network, [1] asks for the positive class and [−1] for the negative. The map has the
    image's size and runs from 0 to 1. It is None for a network whose features form no grid.
    """
    model: Any = network.eval().requires_grad_(False).model
    pixels = (torch.from_numpy(image[None]).float() - network.mean) / network.std
    seen: list[Tensor] = []

    def watch(_: Any, __: Any, output: Tensor) -> Tensor:
        seen.append(output.detach().requires_grad_())
        return seen[-1].clone()

    # Where a class token alone reaches the head, the last patches have no gradient. Those that
    # enter the last attention do.
    by_token = getattr(model, "global_pool", None) == "token" and hasattr(model, "blocks")
    layer = getattr(model.blocks[-1], "norm1", None) if by_token else None
    hook = layer.register_forward_hook(watch) if layer else None
    try:
        features = model.forward_features(pixels.permute(0, 3, 1, 2))
    finally:
        if hook:
            hook.remove()
    if not isinstance(features, Tensor):
        return None
    head = model.forward_head(features if seen else watch(None, None, features))
    # Of several views the image is the first, whose outputs come first.
    outputs = network.as_vectors(head)[0, : len(direction)]
    rise = outputs @ torch.tensor(direction[: len(outputs)]).float()
    (gradient,) = torch.autograd.grad(rise, seen[-1])
    activations, gradients = _as_grid(model, seen[-1].detach()), _as_grid(model, gradient)
    if activations is None or gradients is None:
        return None
    heat = (activations * gradients.mean(dim=(2, 3), keepdim=True)).sum(dim=1, keepdim=True).relu()
    heat = torch.nn.functional.interpolate(heat, image.shape[:2], mode="bilinear")[0, 0]
    return np.asarray(heat / (heat.max() or 1), np.float32)


def _as_grid(model: Any, features: Tensor) -> Tensor | None:
    """Shaped (1, channels, rows, columns)."""
    if features.ndim == 4:
        # Images are square, so channels are last if the two middle axes are the grid.
        is_last = features.shape[1] == features.shape[2] != features.shape[3]
        return features.permute(0, 3, 1, 2) if is_last else features
    if features.ndim == 3:
        side = math.isqrt(features.shape[1])
        if side > 1 and features.shape[1] - side**2 <= getattr(model, "num_prefix_tokens", 0):
            return features[:, -(side**2) :].reshape(1, side, side, -1).permute(0, 3, 1, 2)
    return None
