"""The features that runs, zones and dependences share, each a count by grey level and size."""

import numpy as np

from msiscreen.radiomics.native.boxes import Array
from msiscreen.radiomics.native.grey_levels import Features, entropy


def emphasis_features(
    counts: Array, levels: Array, sizes: Array, words: tuple[str, str, str, str]
) -> Features:
    """The mean over directions of counts[direction, level, size].

    The four words are the family's names for a small and a large size, for what it counts, and
    for the size itself.
    """
    small, large, unit, size = words
    totals = counts.sum(axis=(1, 2))
    shares = counts / totals[:, None, None]
    by_level, by_size = shares.sum(axis=2), shares.sum(axis=1)
    high, big = np.square(levels, dtype=float), np.square(sizes, dtype=float)
    in_small, in_large = shares @ (1 / big), shares @ big
    level_uniformity, size_uniformity = np.vecdot(by_level, by_level), np.vecdot(by_size, by_size)
    grey = "" if unit == "Dependence" else unit
    features = {
        f"{small}Emphasis": by_size @ (1 / big),
        f"{large}Emphasis": by_size @ big,
        f"LowGrayLevel{grey}Emphasis": by_level @ (1 / high),
        f"HighGrayLevel{grey}Emphasis": by_level @ high,
        f"{small}LowGrayLevelEmphasis": in_small @ (1 / high),
        f"{small}HighGrayLevelEmphasis": in_small @ high,
        f"{large}LowGrayLevelEmphasis": in_large @ (1 / high),
        f"{large}HighGrayLevelEmphasis": in_large @ high,
        "GrayLevelNonUniformity": level_uniformity * totals,
        "GrayLevelNonUniformityNormalized": level_uniformity,
        f"{size}NonUniformity": size_uniformity * totals,
        f"{size}NonUniformityNormalized": size_uniformity,
        "GrayLevelVariance": _variance(by_level, levels),
        f"{unit}Variance": _variance(by_size, sizes),
        f"{unit}Percentage": 1 / (by_size @ sizes),
        f"{unit}Entropy": entropy(shares.reshape(len(shares), -1)),
    }
    means = np.array(list(features.values())).mean(axis=1)
    return dict(zip(features, means.tolist(), strict=True))


def _variance(shares: Array, values: Array) -> Array:
    return np.asarray(np.vecdot(shares, (values - (shares @ values)[:, None]) ** 2))
