"""Statistics of a region's intensities and of their histogram (IBSI 3.3 and 3.4)."""

import math

import numpy as np

from msiscreen.radiomics.feature_names import Settings
from msiscreen.radiomics.native.boxes import Array
from msiscreen.radiomics.native.grey_levels import Binned, Features, entropy


def firstorder_features(image: Binned, options: Settings) -> Features:
    values, count = image.values, len(image.values)
    ordered = np.sort(values)
    p10, p25, median, p75, p90 = (_quantile(ordered, q) for q in (0.1, 0.25, 0.5, 0.75, 0.9))
    middle = ordered[ordered.searchsorted(p10) : ordered.searchsorted(p90, side="right")]
    mean = values.mean()
    deviations = values - mean
    squares = deviations * deviations
    variance = squares.mean()
    spread = variance or 1.0  # a constant region has skewness and kurtosis 0
    mean_square = variance + (mean + options["voxelArrayShift"]) ** 2
    return {
        "Minimum": ordered[0],
        "10Percentile": p10,
        "Median": median,
        "90Percentile": p90,
        "Maximum": ordered[-1],
        "Range": ordered[-1] - ordered[0],
        "InterquartileRange": p75 - p25,
        "Mean": mean,
        "Variance": variance,
        "StandardDeviation": math.sqrt(variance),
        "Skewness": squares @ deviations / count / spread**1.5,
        "Kurtosis": squares @ squares / count / spread**2,
        "MeanAbsoluteDeviation": np.abs(deviations).mean(),
        "RobustMeanAbsoluteDeviation": (
            np.abs(middle - middle.mean()).mean() if middle.size else math.nan
        ),
        "RootMeanSquared": math.sqrt(mean_square),
        "Energy": count * mean_square,
        "TotalEnergy": count * mean_square * image.lattice.spacing.prod(),
        "Entropy": float(entropy(image.shares)),
        "Uniformity": float(image.shares @ image.shares),
    }


def _quantile(ordered: Array, q: float) -> float:
    """Linear between neighbours, measured from the nearer one so that ties stay exact."""
    position = (len(ordered) - 1) * q
    low, high, part = ordered[int(position)], ordered[math.ceil(position)], position % 1
    return float(low + (high - low) * part if part < 0.5 else high - (high - low) * (1 - part))
