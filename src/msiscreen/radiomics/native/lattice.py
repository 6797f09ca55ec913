"""A region laid out flat, so that the step to any neighbour is one number."""

import itertools
from functools import cached_property

import numpy as np

from msiscreen.radiomics.feature_names import Settings
from msiscreen.radiomics.native.boxes import Array


class Lattice:
    """What the textures of all images of a region share. The padding spares bounds checks.

    `at` holds the flat position of each voxel. `near` holds one of each pair of opposite offsets
    to adjacent voxels, and `far` the same at the settings' distances.
    """

    def __init__(self, inside: Array, spacing: Array, options: Settings) -> None:
        self.inside, self.spacing = inside, spacing
        self._across = options["force2Ddimension"] if options["force2D"] else None
        self.near, self.far = self._offsets([1]), self._offsets(options["distances"])
        padded = np.pad(inside, max(options["distances"]))
        self._strides = np.array([padded[0].size, padded.shape[2], 1])
        self.flat = padded.ravel()
        self.at = np.flatnonzero(self.flat).astype(np.uint32)

    def _offsets(self, distances: list[int]) -> Array:
        reach = [
            0 if axis == self._across else min(max(distances), length - 1)
            for axis, length in enumerate(self.inside.shape)
        ]
        offsets = itertools.product(*(range(most, -most - 1, -1) for most in reach))
        chosen = [o for o in offsets if o > (0, 0, 0) and max(map(abs, o)) in distances]
        return np.array(chosen, dtype=np.int64).reshape(-1, 3)

    def steps(self, offsets: Array) -> Array:
        """Unsigned, which spares the kernels a test for negative indices."""
        return np.asarray(offsets @ self._strides, dtype=np.uint32)

    def lengths(self, offsets: Array, norm: str) -> Array:
        """The offsets in millimetres, by a `weightingNorm`."""
        order = {"manhattan": 1, "euclidean": 2, "infinity": np.inf}[norm]
        return np.asarray(np.linalg.norm(offsets * self.spacing, order, axis=1))

    @cached_property
    def run_offsets(self) -> Array:
        """The directions in which some line meets the region twice. Others hold no texture."""
        return self.near.compress([self._meets_twice(offset) for offset in self.near], axis=0)

    def _meets_twice(self, offset: Array) -> bool:
        step = int(offset @ self._strides)
        if (self.flat[step:] & self.flat[:-step]).any():
            return True
        voxels = np.argwhere(self.inside)
        lines = voxels - np.outer(voxels[:, np.flatnonzero(offset)[0]], offset)
        return len(np.unique(lines, axis=0)) < len(voxels)
