"""Grey level size zone features (IBSI 3.8)."""

import numpy as np

from msiscreen.radiomics.feature_names import Settings
from msiscreen.radiomics.native.boxes import Array
from msiscreen.radiomics.native.compiling import kernel
from msiscreen.radiomics.native.emphasis import emphasis_features
from msiscreen.radiomics.native.grey_levels import Binned, Features

WORDS = ("SmallArea", "LargeArea", "Zone", "SizeZone")


def glszm_features(image: Binned, options: Settings) -> Features:
    lattice = image.lattice
    zones = np.empty((2, len(lattice.at)), np.int64)
    found = _flood(image.ranks.copy(), lattice.at, lattice.steps(lattice.near), zones)
    ranks, voxels = zones[:, :found]
    sizes = np.flatnonzero(np.bincount(voxels))
    cells = (ranks - 1) * len(sizes) + sizes.searchsorted(voxels)
    counts = np.bincount(cells, minlength=len(image.levels) * len(sizes)).reshape(1, -1, len(sizes))
    return emphasis_features(counts, image.levels, sizes, WORDS)


@kernel("i8(i4[::1], u4[::1], u4[::1], i8[:, ::1])")
def _flood(ranks: Array, at: Array, steps: Array, zones: Array) -> int:
    """Erases each zone in turn, writes its rank and size to `zones`, and returns their number."""
    queue = np.empty(len(at) + 1, np.uint32)
    found = 0
    for seed in at:
        rank = ranks[seed]
        if rank == 0:
            continue
        ranks[seed], queue[0] = 0, seed
        done, size = 0, 1
        while done < size:
            p = queue[done]
            done += 1
            for step in steps:
                # Always written, but kept only on a match: a branch here would be mispredicted.
                for q in (p - step, p + step):
                    other = ranks[q]
                    queue[np.uint32(size)] = q
                    size += other == rank
                    ranks[q] = other * (other != rank)
        zones[0, found], zones[1, found] = rank, size
        found += 1
    return found
