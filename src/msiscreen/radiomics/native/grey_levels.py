"""Bins a region's intensities into grey levels."""

from dataclasses import dataclass

import numpy as np

from msiscreen.radiomics.feature_names import Settings
from msiscreen.radiomics.native.boxes import Array
from msiscreen.radiomics.native.compiling import kernel
from msiscreen.radiomics.native.lattice import Lattice

EPSILON = float(np.spacing(1))

Features = dict[str, float]


@dataclass(frozen=True)
class Binned:
    """One image of a region.

    `values` are the intensities. `levels` are the grey levels that occur, counted from 1, and
    `shares` their frequencies. `grid` holds each voxel's level on the lattice, and `ranks` the
    level's place in `levels`, from 1; both are 0 outside the region.
    """

    lattice: Lattice
    values: Array
    levels: Array
    shares: Array
    grid: Array
    ranks: Array


def bin_image(image: Array, lattice: Lattice, options: Settings) -> Binned:
    values = image[lattice.inside]
    edges = _edges(values, options).astype(np.float64)
    values = values.astype(np.float64, copy=False)
    grid, counts = np.zeros(len(lattice.flat), np.int32), np.zeros(len(edges) + 1, np.int64)
    _assign(values, edges, lattice.at, grid, counts)
    levels = np.flatnonzero(counts)
    gapless = levels[-1] == len(levels)
    ranks = grid if gapless else np.cumsum(counts > 0, dtype=np.int32).take(grid)
    return Binned(lattice, values, levels, counts[levels] / len(values), grid, ranks)


def _edges(values: Array, options: Settings) -> Array:
    """Worked out in the image's own type, whose rounding places the voxels that lie on an edge."""
    if options["binCount"]:
        return np.histogram_bin_edges(values, options["binCount"])[:-1]
    width, lowest = options["binWidth"], values.min()
    return np.asarray(np.arange(lowest - lowest % width, values.max() + 2 * width, width))


@kernel("void(f8[::1], f8[::1], u4[::1], i4[::1], i8[::1])")
def _assign(values: Array, edges: Array, at: Array, grid: Array, counts: Array) -> None:
    """A value's level is the number of edges at or below it: guessed, then made exact."""
    last = len(edges)
    scale = (last - 1) / (edges[-1] - edges[0]) if last > 1 else 0.0
    for k in range(len(values)):
        value = values[k]
        level = max(min(int((value - edges[0]) * scale) + 1, last), 1)
        while level > 1 and value < edges[level - 1]:
            level -= 1
        while level < last and value >= edges[level]:
            level += 1
        grid[at[k]] = level
        counts[level] += 1


def entropy(shares: Array) -> Array:
    """In bits, along the last axis."""
    return np.asarray(-(shares * np.log2(shares + EPSILON)).sum(axis=-1))
