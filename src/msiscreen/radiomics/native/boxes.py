"""Rectangular parts of a volume, as a slice for each of z, y and x."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Box = tuple[slice, ...]


def bounding_box(mask: Array) -> Box:
    """The smallest box around the non-zero voxels. It is empty where there are none."""
    z = _span(mask.max(axis=(1, 2)))
    shadow = mask[z].max(axis=0, initial=0)
    return z, _span(shadow.max(axis=1)), _span(shadow.max(axis=0))


def _span(line: Array) -> slice:
    filled = np.flatnonzero(line)
    return slice(int(filled[0]), int(filled[-1]) + 1) if filled.size else slice(0, 0)


def corners(box: Box) -> tuple[Array, Array]:
    """The first index in the box and the first past it, along each axis."""
    return np.array([side.start for side in box]), np.array([side.stop for side in box])


def between(starts: Iterable[int], stops: Iterable[int]) -> Box:
    return tuple(slice(int(a), int(b)) for a, b in zip(starts, stops, strict=True))


def grown(box: Box, margin: ArrayLike, shape: tuple[int, ...]) -> Box:
    """The box with a margin, as far as the volume reaches."""
    starts, stops = corners(box)
    return between(np.maximum(starts - margin, 0), np.minimum(stops + margin, shape))


def within(box: Box, outer: Box) -> Box:
    """The same voxels, counted from the corner of an outer box."""
    (starts, stops), (corner, _) = corners(box), corners(outer)
    return between(starts - corner, stops - corner)
