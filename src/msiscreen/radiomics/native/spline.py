"""Cubic B-spline interpolation as three small matrix products (Unser, 1999)."""

import math
from functools import lru_cache

import numpy as np

from msiscreen.radiomics.native.boxes import Array

POLE = math.sqrt(3) - 2
SPLINE_REACH = 28  # POLE ** 28 is below the precision of a double
HORIZON = 18  # the terms that ITK sums to start its recursion
ROUNDING = 1e-12  # relative to the largest value; the two methods differ by far less


def cubic_spline(block: Array, positions: list[Array]) -> Array | None:
    """The block at a grid of positions, or None where rounding would decide a grey level.

    Such cases are left to ITK, which is slow but rounds as PyRadiomics does.
    """
    beyond = [line - (length - 0.5) for line, length in zip(positions, block.shape, strict=True)]
    if min(block.shape) < 4 or any((abs(line) < 1e-9).any() for line in beyond):
        return None
    along_z, along_y, along_x = (
        _basis(line, length) @ _prefilter(length) * (past < 0)[:, None]
        for line, length, past in zip(positions, block.shape, beyond, strict=True)
    )
    values = np.tensordot(along_z, along_y @ (block @ along_x.T), axes=1)

    noise = ROUNDING * np.abs(values).max()
    if block.dtype.kind in "iu":
        # Integers are truncated, so a value at a whole number could fall either way.
        whole = np.rint(values)
        if ((np.abs(values - whole) < noise) & (whole != 0)).any():
            return None
        limits = np.iinfo(block.dtype)
        values = np.clip(values, limits.min, limits.max)
    elif _has_plateau(values[tuple(slice((past < 0).sum()) for past in beyond)], noise):
        return None
    return np.asarray(values, block.dtype)


def _has_plateau(values: Array, noise: float) -> bool:
    """On a plateau a high-pass filter gives rounding error, whose sign picks the grey level."""
    for axis in range(3):
        lines = np.moveaxis(values, axis, 0)
        level = np.abs(lines[1:] - lines[:-1]) <= noise
        if (level[1:] & level[:-1]).any():
            return True
    return False


def _basis(positions: Array, length: int) -> Array:
    """The weight of each coefficient at each position, with the ends mirrored."""
    knots = np.floor(positions).astype(int)[:, None] + np.arange(-1, 3)
    distance = np.abs(positions[:, None] - knots)
    weights = ((2 - distance) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6
    mirrored = length - 1 - np.abs(knots % (2 * length - 2) - (length - 1))
    matrix = np.zeros((len(positions), length))
    np.add.at(matrix, (np.arange(len(positions))[:, None], mirrored), weights)
    return matrix


@lru_cache(maxsize=64)
def _prefilter(length: int) -> Array:
    """The matrix from samples to coefficients: a causal recursion, then its mirror image."""
    rows = 6 * np.eye(length)
    powers = POLE ** np.arange(length)
    if length > HORIZON:
        powers[HORIZON:] = 0
    else:
        period = 2 * length - 2
        powers[1:-1] += POLE ** (period - np.arange(1, length - 1))
        powers /= 1 - POLE**period
    rows[0] = 6 * powers
    for k in range(1, length):
        rows[k] += POLE * rows[k - 1]
    rows[-1] = POLE / (POLE * POLE - 1) * (POLE * rows[-2] + rows[-1])
    for k in range(length - 2, -1, -1):
        rows[k] = POLE * (rows[k + 1] - rows[k])
    return rows
