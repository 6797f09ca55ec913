"""The undecimated wavelet transform of a region's box, bit for bit as PyWavelets gives it."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pywt

from msiscreen.radiomics.feature_names import Settings
from msiscreen.radiomics.native.boxes import Array
from msiscreen.radiomics.native.compiling import kernel
from msiscreen.radiomics.native.preprocessing import Region


def wavelet_bands(region: Region, options: Settings) -> Iterator[Array]:
    """Each level's detail bands, then the last level's smooth band."""
    across = options["force2Ddimension"] if options["force2D"] else None
    axes = [axis for axis in (2, 1, 0) if axis != across]
    precision = "float32" if region.voxels.dtype == np.float32 else "float64"
    filters = _filters(options["wavelet"], precision)
    levels = options["start_level"] + options["level"]

    # The image is periodic, and an odd axis is made even by repeating its first voxel.
    half = filters.shape[1] // 2
    indices = []
    for axis, (side, length) in enumerate(zip(region.box, region.voxels.shape, strict=True)):
        passes = levels if axis in axes else 0
        reached = np.arange(side.start - passes * (half - 1), side.stop + passes * half)
        indices.append(reached % (length + length % 2) % length)
    smooth = region.voxels[np.ix_(*indices)].astype(precision, order="C")

    box = tuple(slice(length) for length in region.inside.shape)
    for level in range(levels):
        bands = _split(smooth, axes, filters)
        smooth = next(bands)
        if level >= options["start_level"]:
            yield from (band[box] for band in bands)
    yield smooth[box]


def _split(block: Array, axes: list[int], filters: Array) -> Iterator[Array]:
    if not axes:
        yield block
        return
    axis, shape = axes[0], list(block.shape)
    stride = int(np.prod(shape[axis + 1 :]))
    shape[axis] -= filters.shape[1] - 1
    planes = block.reshape(int(np.prod(shape[:axis])), -1)
    for taps in filters:
        yield from _split(_convolve(planes, taps, stride).reshape(shape), axes[1:], filters)


@cache
def _filters(wavelet: str, precision: str) -> Array:
    """Low and high pass, read from an impulse: single precision has taps of its own."""
    impulse = np.ones(1, precision)
    length = pywt.Wavelet(wavelet).dec_len
    bands = pywt.swt(np.pad(impulse, (length // 2, length // 2 - 1)), wavelet, level=1)[0]
    return np.array(bands)


@kernel("f4[:, ::1](f4[:, ::1], f4[::1], i8)", "f8[:, ::1](f8[:, ::1], f8[::1], i8)")
def _convolve(planes: Array, taps: Array, stride: int) -> Array:
    """Convolves each row with taps that lie `stride` apart, where they fit whole."""
    reach = (len(taps) - 1) * stride
    result = np.zeros((len(planes), planes.shape[1] - reach), planes.dtype)
    for row in range(len(planes)):
        out = result[row]
        for k in range(len(taps)):
            tap, shifted = taps[k], planes[row, reach - k * stride :]
            for p in range(len(out)):
                out[p] += tap * shifted[p]
    return result
