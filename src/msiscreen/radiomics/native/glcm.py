"""Grey level co-occurrence features (IBSI 3.6), averaged over directions."""

import math

import numpy as np

from msiscreen.radiomics.feature_names import Settings
from msiscreen.radiomics.native.boxes import Array
from msiscreen.radiomics.native.compiling import kernel
from msiscreen.radiomics.native.grey_levels import EPSILON, Binned, Features, entropy

MOST_CELLS = 4_000_000  # of matrices held at once
INDEPENDENT = 1e-10  # bits of mutual information, below which only rounding is left


def glcm_features(image: Binned, options: Settings) -> Features:
    offsets, norm = image.lattice.far, options["weightingNorm"]
    size = max(MOST_CELLS // len(image.levels) ** 2, 1)
    groups = [offsets[start : start + size] for start in range(0, len(offsets), size)]
    if norm:
        merged = sum(_weighted(image, group, norm) for group in groups)
        found = [_features(np.asarray(merged)[None], image.levels)]
    else:
        found = [_features(_matrices(image, group), image.levels) for group in groups]
    table = np.hstack([list(features.values()) for features in found])
    # A direction in which a feature is undefined is left out of its mean.
    with np.errstate(invalid="ignore"):
        means = np.nansum(table, axis=1) / np.isfinite(table).sum(axis=1)
    features = dict(zip(found[0], means.tolist(), strict=True))
    return features | {"MCC": 1.0} if len(image.levels) == 1 else features


def _matrices(image: Binned, offsets: Array) -> Array:
    lattice = image.lattice
    return _count_pairs(image.ranks, lattice.at, lattice.steps(offsets), len(image.levels))


def _weighted(image: Binned, offsets: Array, norm: str) -> Array:
    plain = norm == "no_weighting"
    weights = (
        np.ones(len(offsets)) if plain else np.exp(-(image.lattice.lengths(offsets, norm) ** 2))
    )
    return np.asarray((_matrices(image, offsets) * weights[:, None, None]).sum(axis=0))


@kernel("f8[:, :, ::1](i4[::1], u4[::1], u4[::1], i8)")
def _count_pairs(ranks: Array, at: Array, steps: Array, size: int) -> Array:
    """[direction, rank, rank], symmetric. Pairs that leave the region fall in a spare column."""
    counts = np.zeros((size + 1, len(steps), size + 1), np.int32)
    for p in at:
        rank = np.uint32(ranks[p])
        for d in range(len(steps)):
            counts[rank, d, np.uint32(ranks[p + steps[d]])] += 1
    matrices = np.empty((len(steps), size, size))
    for d in range(len(steps)):
        for i in range(size):
            for j in range(size):
                matrices[d, i, j] = counts[i + 1, d, j + 1] + counts[j + 1, d, i + 1]
    return matrices


@kernel("void(f8[:, :, ::1], i8[::1], f8[:, ::1], f8[:, ::1])")
def _add_diagonals(joint: Array, levels: Array, sums: Array, gaps: Array) -> None:
    """The distributions of i + j and of |i − j|."""
    for d in range(len(joint)):
        for i in range(len(levels)):
            for j in range(len(levels)):
                sums[d, levels[i] + levels[j]] += joint[d, i, j]
                gaps[d, abs(levels[i] - levels[j])] += joint[d, i, j]


def _features(matrices: Array, levels: Array) -> dict[str, Array]:
    """Each feature in each direction that has a pair of voxels."""
    totals = matrices.sum(axis=(1, 2))
    joint = matrices[totals > 0] / totals[totals > 0, None, None]
    cells = joint.reshape(len(joint), len(levels) ** 2)
    top = levels[-1]
    total, gap = np.arange(2.0 * top + 1), np.arange(float(top))
    p_sum, p_gap = np.zeros((len(joint), len(total))), np.zeros((len(joint), len(gap)))
    _add_diagonals(joint, levels, p_sum, p_gap)

    marginal = joint.sum(axis=2)
    mean, mean_gap = marginal @ levels, p_gap @ gap
    centred, cluster = levels - mean[:, None], total - 2 * mean[:, None]
    variance = (marginal * centred**2).sum(axis=1)
    covariance = np.einsum("dij,di,dj->d", joint, centred, centred)
    tendency = p_sum * cluster**2

    # With symmetric matrices, HXY1 = HXY2 = 2 HX.
    hx, hxy = entropy(marginal), entropy(cells)
    information = 2 * hx - hxy
    if len(levels) > 1 and (information < INDEPENDENT).any():
        information, imc2, mcc = _by_definition(joint)
    else:
        imc2, mcc = np.sqrt(-np.expm1(-2 * np.maximum(information, 0))), _mcc(joint, marginal)
    return {
        "JointAverage": mean,
        "SumAverage": 2 * mean,
        "SumSquares": variance,
        "Autocorrelation": covariance + mean**2,
        "Correlation": np.where(variance > 0, covariance / (variance + EPSILON), 1),
        "ClusterTendency": tendency.sum(axis=1),
        "ClusterShade": (tendency * cluster).sum(axis=1),
        "ClusterProminence": (tendency * cluster**2).sum(axis=1),
        "Contrast": p_gap @ gap**2,
        "DifferenceAverage": mean_gap,
        "DifferenceVariance": (p_gap * (gap - mean_gap[:, None]) ** 2).sum(axis=1),
        "DifferenceEntropy": entropy(p_gap),
        "SumEntropy": entropy(p_sum),
        "JointEntropy": hxy,
        "JointEnergy": np.vecdot(cells, cells),
        "MaximumProbability": cells.max(axis=1),
        "Id": p_gap @ (1 / (1 + gap)),
        "Idn": p_gap @ (1 / (1 + gap / top)),
        "Idm": p_gap @ (1 / (1 + gap**2)),
        "Idmn": p_gap @ (1 / (1 + (gap / top) ** 2)),
        "InverseVariance": p_gap[:, 1:] @ gap[1:] ** -2,
        "Imc1": np.divide(
            -information, hx, out=np.zeros_like(hx), where=(variance > 0) & (hx != 0)
        ),
        "Imc2": imc2,
        "MCC": mcc,
    }


def _mcc(joint: Array, marginal: Array) -> Array:
    """Haralick's Q is similar to the square of p(i, j) / √(p(i) p(j)), which is symmetric."""
    scaled = joint / np.sqrt(marginal[:, :, None] * marginal[:, None, :] + EPSILON)
    magnitudes = np.sort(np.abs(np.linalg.eigvalsh(scaled)), axis=1)
    return magnitudes[:, -2] if joint.shape[1] > 1 else np.full(len(joint), math.nan)


def _by_definition(joint: Array) -> tuple[Array, Array, Array]:
    """Mutual information, Imc2 and MCC term by term, where a direction's levels are independent.

    That happens in tiny regions, and leaves the root of a rounding error. PyRadiomics drops the
    direction where that error is negative, so only the same order of sums gives the same mean.
    """
    p = np.ascontiguousarray(joint.transpose(1, 2, 0))
    expected = p.sum(axis=1, keepdims=True) * p.sum(axis=0, keepdims=True)
    pairs = (p, p), (p, expected), (expected, expected)
    hxy, hxy1, hxy2 = (-(x * np.log2(y + EPSILON)).sum(axis=(0, 1)) for x, y in pairs)
    q = sum(p[:, None, k] * p[None, :, k] / (expected[:, None, k] + EPSILON) for k in range(len(p)))
    second = np.sort(np.linalg.eigvals(np.transpose(q, (2, 0, 1))))[:, -2]
    with np.errstate(invalid="ignore"):
        return hxy1 - hxy, np.sqrt(1 - np.e ** (-2 * (hxy2 - hxy))), np.sqrt(second).real
