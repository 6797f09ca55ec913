"""The Laplacian of Gaussian, by Deriche's recursive filters with ITK's constants and precision."""

import math
from functools import lru_cache

import numpy as np

from msiscreen.radiomics.native.boxes import Array, grown, within
from msiscreen.radiomics.native.compiling import kernel
from msiscreen.radiomics.native.preprocessing import Region

# Farnebäck and Westin (2006) fit a Gaussian by two terms (a cos wx + b sin wx) exp(lx).
FREQUENCIES, DECAYS = (0.6681, 2.0787), (-1.3932, -1.3732)
SMOOTH = (1.3530, 1.8151, -0.3531, 0.0902)  # a1, b1, a2, b2
CURVATURE = (-1.3563, 5.2318, 0.3446, -2.2355)
REACH = 30  # sigmas, over which the response falls below the precision of a double


def laplacian(region: Region, sigma: float) -> Array | None:
    """The scale-normalised filter over the region's box; None where the image is too thin."""
    shape, widths = region.voxels.shape, sigma / region.spacing
    if (shape < np.maximum(np.ceil(widths) + 1, 4)).any():
        return None
    part = grown(region.box, np.ceil(REACH * widths), shape)
    box = within(region.box, part)
    total = np.zeros(region.inside.shape, np.float32)
    for axis in (2, 1, 0):
        image = region.voxels[part]
        for along in (axis, *(other for other in (2, 1, 0) if other != axis)):
            lines = np.moveaxis(image, along, 0)
            taps = _taps(widths[along], sigma * sigma if along == axis else None)
            columns = np.array(lines, np.float64, order="C").reshape(len(lines), -1)
            filtered = _recurse(columns, taps, box[along].start, box[along].stop)
            image = np.moveaxis(filtered.reshape(-1, *lines.shape[1:]), 0, along)
        step = region.spacing[axis]
        total = (total + image.astype(np.float64) * (1 / (step * step))).astype(np.float32)
    return total


@lru_cache(maxsize=64)
def _taps(width: float, curvature_scale: float | None) -> Array:
    """[forward or backward, weights of inputs, of outputs or of the edge, lag]."""
    (sin1, sin2), (cos1, cos2) = ([f(w / width) for w in FREQUENCIES] for f in (math.sin, math.cos))
    exp1, exp2 = (math.exp(decay / width) for decay in DECAYS)
    feedback = np.array(
        [
            -2 * (exp2 * cos2 + exp1 * cos1),
            4 * cos2 * cos1 * exp1 * exp2 + (exp1 * exp1 + exp2 * exp2),
            -2 * cos1 * exp1 * exp2 * exp2 - 2 * cos2 * exp2 * exp1 * exp1,
            exp1 * exp1 * exp2 * exp2,
        ]
    )

    def numerator(a1: float, b1: float, a2: float, b2: float) -> Array:
        crossed = (a1 + a2) * cos2 * cos1 - (b1 * cos2 * sin1 + b2 * cos1 * sin2)
        return np.array(
            [
                a1 + a2,
                exp2 * (b2 * sin2 - (a2 + 2 * a1) * cos2)
                + exp1 * (b1 * sin1 - (a1 + 2 * a2) * cos1),
                crossed * (2 * exp1 * exp2) + (a2 * exp1 * exp1 + a1 * exp2 * exp2),
                exp2 * exp1 * exp1 * (b2 * sin2 - a2 * cos2)
                + exp1 * exp2 * exp2 * (b1 * sin1 - a1 * cos1),
            ]
        )

    def moments(weights: Array) -> Array:
        return np.array([(weights * np.arange(len(weights)) ** k).sum() for k in range(3)])

    d0, d1, d2 = moments(np.r_[1, feedback])
    forward = numerator(*SMOOTH)
    if curvature_scale is None:  # a constant passes unchanged
        forward *= 1 / (2 * forward.sum() / d0 - forward[0])
    else:  # a constant gives 0, and x²/2 gives the scale
        bent = numerator(*CURVATURE)
        share = -(2 * bent.sum() - d0 * bent[0]) / (2 * forward.sum() - d0 * forward[0])
        n0, n1, n2 = moments(bent) + share * moments(forward)
        gain = (n2 * d0 * d0 - d2 * n0 * d0 - 2 * n1 * d1 * d0 + 2 * d1 * d1 * n0) / (d0 * d0 * d0)
        forward = (bent + share * forward) * (curvature_scale / gain)
    backward = np.r_[forward[1:], 0] - feedback * forward[0]
    return np.array([[side, feedback, feedback * side.sum() / d0] for side in (forward, backward)])


@kernel("void(f8[:, ::1], f8[:, ::1], f8[:, ::1], i8, i8, i8, i8)")
def _sweep(x: Array, y: Array, taps: Array, left: int, width: int, back: int, rows: int) -> None:
    """One recursion down or up some columns of x. Past its ends, a column repeats its edge."""
    edge, step = (len(x) - 1, -1) if back else (0, 1)
    right = left + width
    n0, n1, n2, n3 = taps[0]
    for k in range(rows):
        x0 = x[edge + step * max(k - back, 0), left:right]
        x1 = x[edge + step * max(k - back - 1, 0), left:right]
        x2 = x[edge + step * max(k - back - 2, 0), left:right]
        x3 = x[edge + step * max(k - back - 3, 0), left:right]
        row = edge + step * k
        y1, d1 = (y[row - step], taps[1, 0]) if k > 0 else (x3, taps[2, 0])
        y2, d2 = (y[row - 2 * step], taps[1, 1]) if k > 1 else (x3, taps[2, 1])
        y3, d3 = (y[row - 3 * step], taps[1, 2]) if k > 2 else (x3, taps[2, 2])
        y4, d4 = (y[row - 4 * step], taps[1, 3]) if k > 3 else (x3, taps[2, 3])
        out = y[row]
        for c in range(width):
            fed = x0[c] * n0 + x1[c] * n1 + x2[c] * n2 + x3[c] * n3
            out[c] = fed - (y1[c] * d1 + y2[c] * d2 + y3[c] * d3 + y4[c] * d4)


@kernel("f4[:, ::1](f8[:, ::1], f8[:, :, ::1], i8, i8)")
def _recurse(columns: Array, taps: Array, start: int, stop: int) -> Array:
    """Rows start to stop of the filtered columns, worked in strips that fit the cache."""
    length, count = columns.shape
    strip = 512
    result = np.empty((stop - start, count), np.float32)
    down, up = np.empty((length, strip)), np.empty((length, strip))
    for left in range(0, count, strip):
        width = min(strip, count - left)
        _sweep(columns, down, taps[0], left, width, 0, stop)
        _sweep(columns, up, taps[1], left, width, 1, length - start)
        for row in range(start, stop):
            out = result[row - start, left:]
            for c in range(width):
                out[c] = down[row, c] + up[row, c]
    return result
