"""Grey level run length features (IBSI 3.7), averaged over directions."""

import numpy as np

from msiscreen.radiomics.feature_names import Settings
from msiscreen.radiomics.native.boxes import Array
from msiscreen.radiomics.native.compiling import kernel
from msiscreen.radiomics.native.emphasis import emphasis_features
from msiscreen.radiomics.native.grey_levels import Binned, Features

WORDS = ("ShortRun", "LongRun", "Run", "RunLength")


def glrlm_features(image: Binned, options: Settings) -> Features:
    lattice, norm = image.lattice, options["weightingNorm"]
    offsets = lattice.run_offsets
    if not len(offsets):
        return {}
    reached = np.zeros((len(offsets), len(image.levels) + 1, max(lattice.inside.shape) + 2), "i4")
    _count_lengths(image.ranks, lattice.at, lattice.steps(offsets), reached)
    longest = np.flatnonzero(reached.any(axis=(0, 1)))[-1]
    counts = -np.diff(reached[:, 1:, 1 : longest + 2])
    if norm:
        weights = (
            np.ones(len(offsets)) if norm == "no_weighting" else lattice.lengths(offsets, norm)
        )
        counts = np.tensordot(weights, counts, axes=1)[None]
    lengths = np.arange(1, longest + 1)
    return emphasis_features(counts, image.levels, lengths, WORDS)


@kernel("void(i4[::1], u4[::1], u4[::1], i4[:, :, ::1])")
def _count_lengths(ranks: Array, at: Array, steps: Array, reached: Array) -> None:
    """Counts the runs that reach each length, which needs no branch on where a run ends."""
    so_far = np.zeros(len(ranks), np.uint16)
    for d in range(len(steps)):
        step = steps[d]
        for p in at:
            rank = ranks[p]
            length = np.uint16(so_far[p - step] * (ranks[p - step] == rank) + 1)
            so_far[p] = length
            reached[d, np.uint32(rank), length] += 1
