"""Sends a network's float32 matrix products on a CPU to oneDNN.

PyTorch gives linear layers and, on one thread, 1 × 1 convolutions to MKL, which is a quarter slower
on AMD's processors. It also rearranges the other convolutions' weights anew for every batch.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

NO_ACTIVATION: Any = ("none", [], "")


class OneDnn(TorchFunctionMode):
    """A context for inference. It keeps a rearranged copy of each weight that it meets."""

    def __init__(self) -> None:
        super().__init__()
        self._packed: dict[Tensor, Tensor] = {}

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if not kwargs:
            if func is nn.functional.linear and len(args) == 3 and _is_layer(args[1]):
                return self._linear(*args)
            is_convolution = func is nn.functional.conv2d and len(args) == 7
            # Padding can also be a word, or one number for both axes.
            if is_convolution and _is_layer(args[1]) and isinstance(args[4], tuple):
                return self._convolution(*args)
        return func(*args, **kwargs or {})

    def _linear(self, values: Tensor, weight: Tensor, bias: Tensor | None) -> Any:
        packed = self._pack(torch.ops.mkldnn._reorder_linear_weight, weight)
        return torch.ops.mkldnn._linear_pointwise(values, packed, bias, *NO_ACTIVATION)

    def _convolution(self, values: Tensor, weight: Tensor, bias: Any, *geometry: Any) -> Any:
        stride, padding, dilation, groups = geometry
        geometry = (padding, stride, dilation, groups)
        packed = self._pack(
            torch.ops.mkldnn._reorder_convolution_weight, weight, *geometry, values.shape
        )
        values = values.contiguous(memory_format=torch.channels_last)
        return torch.ops.mkldnn._convolution_pointwise(
            values, packed, bias, *geometry, *NO_ACTIVATION
        )

    def _pack(self, reorder: Callable[..., Tensor], weight: Tensor, *layer: Any) -> Tensor:
        if weight not in self._packed:
            self._packed[weight] = reorder(weight, *layer)
        return self._packed[weight]


def _is_layer(weight: Tensor) -> bool:
    """Weights that a network computes anew for each batch are not worth rearranging."""
    return isinstance(weight, nn.Parameter)
