"""Grey level dependence features (IBSI 3.11, where they are called NGLDM)."""

import numpy as np

from msiscreen.radiomics.feature_names import Settings
from msiscreen.radiomics.native.boxes import Array
from msiscreen.radiomics.native.compiling import kernel
from msiscreen.radiomics.native.emphasis import emphasis_features
from msiscreen.radiomics.native.grey_levels import Binned, Features

WORDS = ("SmallDependence", "LargeDependence", "Dependence", "Dependence")


def gldm_features(image: Binned, options: Settings) -> Features:
    lattice = image.lattice
    steps = lattice.steps(lattice.far)
    counts = np.zeros((image.levels[-1] + 1, 2 * len(steps) + 1), np.int64)
    _count_dependences(image.grid, lattice.at, steps, options["gldm_a"], counts)
    dependences = np.arange(counts.shape[1]) + 1  # a voxel depends on itself
    return emphasis_features(counts[None, image.levels], image.levels, dependences, WORDS)


@kernel("void(i4[::1], u4[::1], u4[::1], i8, i8[:, ::1])")
def _count_dependences(grid: Array, at: Array, steps: Array, alpha: int, counts: Array) -> None:
    """counts[level, neighbours within alpha levels]. Whole rows at a time, which vectorises."""
    first, last = np.int64(at[0]), np.int64(at[-1]) + 1
    centre = grid[first:last]
    alike = np.zeros(last - first, np.int32)
    limit = np.int32(alpha)
    for step in steps:
        before, after = grid[first - np.int64(step) :], grid[first + np.int64(step) :]
        for p in range(len(alike)):
            # Bounded below by 1, which leaves out the voxels outside the region.
            low, high = max(np.int32(centre[p] - limit), np.int32(1)), np.int32(centre[p] + limit)
            alike[p] += np.int32((low <= before[p]) & (before[p] <= high))
            alike[p] += np.int32((low <= after[p]) & (after[p] <= high))
    for p in at:
        counts[grid[p], alike[p - first]] += 1
