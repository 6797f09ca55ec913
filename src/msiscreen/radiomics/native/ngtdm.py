"""Neighbourhood grey tone difference features (IBSI 3.10)."""

import numpy as np

from msiscreen.radiomics.feature_names import Settings
from msiscreen.radiomics.native.boxes import Array
from msiscreen.radiomics.native.compiling import kernel
from msiscreen.radiomics.native.grey_levels import Binned, Features

COARSEST = 1e6  # the IBSI's value for a region with no differences


def ngtdm_features(image: Binned, options: Settings) -> Features:
    lattice, levels, p = image.lattice, image.levels, image.shares
    sums = np.zeros(levels[-1] + 1)
    _sum_differences(image.grid, lattice.at, lattice.steps(lattice.far), sums)
    s, voxels = sums[levels], len(lattice.at)
    weighted, total = p * s, s.sum()
    gaps = np.abs(levels[:, None] - levels).astype(float)
    either = p[:, None] + p
    pairs = len(levels) * (len(levels) - 1)
    turnover = np.abs((levels * p)[:, None] - levels * p).sum()
    return {
        "Coarseness": 1 / weighted.sum() if total else COARSEST,
        "Contrast": p @ gaps**2 @ p / pairs * total / voxels if pairs else 0.0,
        "Busyness": weighted.sum() / turnover if turnover else 0.0,
        "Complexity": (gaps * (weighted[:, None] + weighted) / either).sum() / voxels,
        "Strength": (either * gaps**2).sum() / total if total else 0.0,
    }


@kernel("void(i4[::1], u4[::1], u4[::1], f8[::1])")
def _sum_differences(grid: Array, at: Array, steps: Array, sums: Array) -> None:
    """For each level, how far its voxels lie from the mean of their neighbours, in all."""
    first, span = np.int64(at[0]), np.int64(at[-1] - at[0]) + 1
    around, neighbours = np.zeros(span, np.int32), np.zeros(span, np.int32)
    for step in steps:
        before, after = grid[first - np.int64(step) :], grid[first + np.int64(step) :]
        for p in range(span):
            around[p] += before[p] + after[p]
            neighbours[p] += (before[p] > 0) + (after[p] > 0)
    for p in at:
        if neighbours[p - first]:
            sums[grid[p]] += abs(grid[p] - around[p - first] / neighbours[p - first])
