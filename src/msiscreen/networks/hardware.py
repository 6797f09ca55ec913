"""Chooses the device and the precision, and runs a network over stored images."""

import math
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from numpy.typing import NDArray

from msiscreen.networks.backbones import Network
from msiscreen.networks.kernels import OneDnn
from msiscreen.study.bags import Image

# Pixels in a batch. On a CPU, a few images at a time stay in the processor's cache.
BATCH = {"cpu": 4 * 224**2, "cuda": 128 * 224**2}


@dataclass(frozen=True)
class Hardware:
    device: str
    dtype: torch.dtype
    kernels: OneDnn | None = field(default=None, compare=False)

    @classmethod
    def choose(cls, precision: str, training: bool = False) -> "Hardware":
        device = "cuda" if torch.cuda.is_available() else "cpu"
        if precision != "auto":
            return cls(device, getattr(torch, precision))
        if device == "cuda":
            # Scoring takes float16 for its three more bits; training needs bfloat16's range.
            wide = training and torch.cuda.is_bf16_supported(including_emulation=False)
            return cls(device, torch.bfloat16 if wide else torch.float16)
        # Emulated bfloat16 is slower than float32.
        native = torch.cpu.get_capabilities().get("avx512_bf16", False)
        return cls(device, torch.bfloat16 if training and native else torch.float32)

    def for_fixed_weights(self) -> "Hardware":
        """For one network, whose weights will not change again."""
        is_plain = (self.device, self.dtype) == ("cpu", torch.float32)
        suits = is_plain and torch.backends.mkldnn.is_available()
        return replace(self, kernels=OneDnn()) if suits else self

    def __str__(self) -> str:
        return f"{self.device} {str(self.dtype).removeprefix('torch.')}"

    def hold(self, network: Network) -> Network:
        return network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]

    def forward(self, network: Network, images: Image) -> torch.Tensor:
        with torch.autocast(self.device, self.dtype, enabled=self.dtype != torch.float32):
            return network(torch.from_numpy(images).to(self.device)).float()  # type: ignore[no-any-return]

    def infer(self, network: Network, images: Image) -> NDArray[np.float32]:
        """An output's last bits depend on the images that share its batch."""
        size = max(1, BATCH[self.device] // math.prod(images.shape[1:3]))
        with torch.no_grad(), self.kernels or nullcontext():
            batches = [images[start : start + size] for start in range(0, len(images), size)]
            return torch.cat([self.forward(network, batch) for batch in batches]).cpu().numpy()
