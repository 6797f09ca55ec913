"""The undecimated wavelet transform of a region's box, bit for bit as PyWavelets gives it."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np
import pywt

from msiscreen.radiomics.feature_names import Settings
from msiscreen.radiomics.native.boxes import Array, between
from msiscreen.radiomics.native.compiling import kernel
from msiscreen.radiomics.native.preprocessing import Region


def wavelet_bands(region: Region, options: Settings) -> Iterator[Array]:
    """Each level's detail bands, then the last level's smooth band."""
    across = options["force2Ddimension"] if options["force2D"] else None
    axes = [axis for axis in (2, 1, 0) if axis != across]
    precision = "float32" if region.voxels.dtype == np.float32 else "float64"
    filters = _filters(options["wavelet"], precision)
    levels = options["start_level"] + options["level"]

    half = filters.shape[1] // 2
    periods = [length + length % 2 for length in region.voxels.shape]

    def positions(axis: int, passes: int) -> Array:
        """Those that further passes read. The image is periodic, with an even period."""
        side, passes = region.box[axis], passes if axis in axes else 0
        line = np.arange(side.start - passes * (half - 1), side.stop + passes * half)
        return np.asarray(line % periods[axis])

    # An odd axis is made even by repeating its first voxel.
    indices = [positions(k, levels) % length for k, length in enumerate(region.voxels.shape)]
    smooth = region.voxels[np.ix_(*indices)].astype(precision, order="C")
    for passes in reversed(range(levels)):
        wrapped = {axis: positions(axis, passes) + half + 1 - periods[axis] for axis in axes}
        bands = _split(smooth, axes, filters, wrapped)
        smooth = next(bands)
        if passes < options["level"]:
            starts = np.array([passes * (half - 1) * (axis in axes) for axis in range(3)])
            yield from (band[between(starts, starts + region.inside.shape)] for band in bands)
    yield smooth


def _split(
    block: Array, axes: list[int], filters: Array, wrapped: dict[int, Array]
) -> Iterator[Array]:
    if not axes:
        yield block
        return
    axis, shape = axes[0], list(block.shape)
    shape[axis] = len(wrapped[axis])
    planes = block.reshape(math.prod(shape[:axis]), -1)
    for taps in filters:
        band = _convolve(planes, taps, math.prod(shape[axis + 1 :]), wrapped[axis])
        yield from _split(band.reshape(shape), axes[1:], filters, wrapped)


@cache
def _filters(wavelet: str, precision: str) -> Array:
    """Low and high pass, read from an impulse: single precision has taps of its own."""
    impulse = np.ones(1, precision)
    length = pywt.Wavelet(wavelet).dec_len
    bands = pywt.swt(np.pad(impulse, (length // 2, length // 2 - 1)), wavelet, level=1)[0]
    return np.array(bands)


@kernel(*(f"{t}[:, ::1]({t}[:, ::1], {t}[::1], i8, i8[::1])" for t in ("f4", "f8")))
def _convolve(planes: Array, taps: Array, stride: int, wrapped: Array) -> Array:
    """Convolves each row with taps that lie `stride` apart, where they fit whole.

    At each position, `wrapped` taps reach past the image's end. PyWavelets adds those in reverse
    order, which shows in single precision.
    """
    reach = (len(taps) - 1) * stride
    result = np.zeros((len(planes), planes.shape[1] - reach), planes.dtype)
    reordered = np.flatnonzero(wrapped > 2)
    for row in range(len(planes)):
        out = result[row]
        for k in range(len(taps)):
            tap, shifted = taps[k], planes[row, reach - k * stride :]
            for p in range(len(out)):
                out[p] += tap * shifted[p]
        for position in reordered:
            for p in range(position * stride, (position + 1) * stride):
                out[p] = 0
                for turn in range(len(taps)):
                    k = wrapped[position] - 1 - turn if turn < wrapped[position] else turn
                    out[p] += taps[k] * planes[row, p + reach - k * stride]
    return result
