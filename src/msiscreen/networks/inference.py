"""Runs a stored network over bags: embeddings from an encoder, or logits from a fitted network."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from msiscreen.networks.backbones import Network, restored
from msiscreen.networks.hardware import Hardware
from msiscreen.study.bags import BagWriter, read_batches, read_coords
from msiscreen.study.fits import StoredFit

IN_MEMORY = 256


class Runner:
    def __init__(self, network: Network, hardware: Hardware) -> None:
        self.hardware = hardware
        self.network = hardware.hold(network).eval()

    @classmethod
    def load(cls, fit: StoredFit, precision: str, headless: bool = False) -> "Runner":
        # The number of threads changes the last bits of a sum.
        torch.set_num_threads(1)
        return cls(restored(fit, headless), Hardware.choose(precision).for_fixed_weights())

    def outputs(self, bag: Path) -> Iterator[NDArray[np.float32]]:
        for images in read_batches(bag, IN_MEMORY):
            yield self.hardware.infer(self.network, images)

    def logits(self, bag: Path) -> NDArray[np.float64]:
        return np.concatenate(list(self.outputs(bag)))[:, 0].astype(np.float64)

    def logits_together(self, bags: Sequence[Path]) -> NDArray[np.float64]:
        """Bags share batches, which ties their last bits together. So only within a fit."""
        images = (image for bag in bags for own in read_batches(bag, IN_MEMORY) for image in own)
        outputs = []
        while batch := list(islice(images, IN_MEMORY)):
            outputs.append(self.hardware.infer(self.network, np.stack(batch)))
        return np.concatenate(outputs)[:, 0].astype(np.float64)

    def embed(self, bag: Path, target: Path) -> None:
        coords = read_coords(bag)
        with BagWriter(target) as writer:
            for vectors in self.outputs(bag):
                own = slice(writer.count, writer.count + len(vectors))
                writer.add(vectors, None if coords is None else coords[own])
            writer.describe({"precision": str(self.hardware)})
