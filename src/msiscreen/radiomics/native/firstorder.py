"""Statistics of a region's intensities and of their histogram (IBSI 3.3 and 3.4)."""

import math

import numpy as np

from msiscreen.radiomics.feature_names import Settings
from msiscreen.radiomics.native.boxes import Array
from msiscreen.radiomics.native.compiling import kernel
from msiscreen.radiomics.native.grey_levels import Binned, Features, entropy

QUANTILES = np.array([0, 0.1, 0.25, 0.5, 0.75, 0.9, 1])
BUCKETS = 2048


def firstorder_features(image: Binned, options: Settings) -> Features:
    values, count = image.values, len(image.values)
    mean = values.mean()
    positions = (count - 1) * QUANTILES
    lows, highs = _select(values, np.array([np.floor(positions), np.ceil(positions)], np.int64))
    # Measured from the nearer neighbour, so that a quantile on a voxel's value equals it exactly.
    part, gaps = positions % 1, highs - lows
    quantiles = np.where(part < 0.5, lows + gaps * part, highs - gaps * (1 - part))
    least, p10, p25, median, p75, p90, most = quantiles
    absolute, variance, third, fourth, robust = _deviations(values, mean, p10, p90)
    spread = variance or 1.0  # a constant region has skewness and kurtosis 0
    mean_square = variance + (mean + options["voxelArrayShift"]) ** 2
    return {
        "Minimum": least,
        "10Percentile": p10,
        "Median": median,
        "90Percentile": p90,
        "Maximum": most,
        "Range": most - least,
        "InterquartileRange": p75 - p25,
        "Mean": mean,
        "Variance": variance,
        "StandardDeviation": math.sqrt(variance),
        "Skewness": third / spread**1.5,
        "Kurtosis": fourth / spread**2,
        "MeanAbsoluteDeviation": absolute,
        "RobustMeanAbsoluteDeviation": robust,
        "RootMeanSquared": math.sqrt(mean_square),
        "Energy": count * mean_square,
        "TotalEnergy": count * mean_square * image.lattice.spacing.prod(),
        "Entropy": float(entropy(image.shares)),
        "Uniformity": float(image.shares @ image.shares),
    }


def _select(values: Array, places: Array) -> Array:
    """The values at some places in sorted order. Only the buckets that hold them are sorted."""
    dealt, ends = np.empty_like(values), np.zeros(BUCKETS + 2, np.int64)
    _deal(values, values.min(), values.max(), dealt, ends)
    for bucket in set(ends.searchsorted(places, side="right").flat):
        dealt[ends[bucket - 1] if bucket else 0 : ends[bucket]].sort()
    return np.asarray(dealt[places])


@kernel("void(f8[::1], f8, f8, f8[::1], i8[::1])")
def _deal(values: Array, least: float, most: float, dealt: Array, ends: Array) -> None:
    """A counting sort into buckets of equal width."""
    scale = BUCKETS / max(most - least, 1e-300)
    for value in values:
        ends[np.uint32((value - least) * scale) + np.uint32(1)] += 1
    for bucket in range(BUCKETS + 1):
        ends[bucket + 1] += ends[bucket]
    for value in values:
        home = np.uint32((value - least) * scale)
        dealt[np.uint32(ends[home])] = value
        ends[home] += 1


@kernel("UniTuple(f8, 5)(f8[::1], f8, f8, f8)")
def _deviations(values: Array, mean: float, p10: float, p90: float) -> tuple[float, ...]:
    """The mean absolute deviation, central moments 2 to 4, and the first within p10 to p90."""
    absolute = second = third = fourth = middle_sum = middle_count = robust = 0.0
    for value in values:
        d = value - mean
        absolute += abs(d)
        second += d * d
        third += d * d * d
        fourth += d * d * d * d
        kept = (value >= p10) & (value <= p90)
        middle_sum += kept * d
        middle_count += kept
    middle = middle_sum / middle_count
    for value in values:
        robust += ((value >= p10) & (value <= p90)) * abs(value - mean - middle)
    n = len(values)
    return absolute / n, second / n, third / n, fourth / n, robust / middle_count
