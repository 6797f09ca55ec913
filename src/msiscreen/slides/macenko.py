"""Macenko et al. (ISBI 2009): find the two stains' colours, and replace them with a reference's."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from msiscreen.study.bags import Image

LIGHT = 240  # the brightness of glass
FAINTEST = 0.15  # the paper's beta: a pixel below this density in any channel is unstained
TAIL = 1  # the paper's alpha, in percent
LEAST_ANGLE = np.radians(2)  # stains closer than this are one colour, and cannot be told apart
MOST_GAIN = 5.0

# Beer and Lambert's law, for each of the 256 grey levels.
DENSITY = -np.log(np.arange(1, 257, dtype=np.float32) / LIGHT)

# The look of Kather's normalised TCGA colorectal tumour tiles (doi:10.5281/zenodo.2530835).
REFERENCE = {
    "stains": [[0.4899, 0.7551, 0.4357], [0.2226, 0.8959, 0.3845]],
    "concentrations": [1.605, 1.101],
}


def describe(pixels: Image) -> dict[str, Any] | None:
    """Haematoxylin's and eosin's unit densities and 99th percentiles, if (n, 3) pixels show two."""
    density = np.asarray(cv2.LUT(np.ascontiguousarray(pixels.T), DENSITY), np.float32)
    stained = density.compress(density.min(axis=0) >= FAINTEST, axis=1)
    if stained.shape[1] < max(100, 0.02 * len(pixels)):
        return None
    variances, axes = np.linalg.eigh(np.cov(stained))
    if variances[1] < 1e-6:
        return None
    plane = axes[:, 1:]
    x, y = plane.T.astype(np.float32) @ stained
    # Angles are taken from the mean colour, so that none wraps around.
    mean_x, mean_y = x.mean(), y.mean()
    angles = np.arctan2(y * mean_x - x * mean_y, x * mean_x + y * mean_y)
    ends = np.percentile(angles, [TAIL, 100 - TAIL]) + np.arctan2(mean_y, mean_x)
    if ends[1] - ends[0] < LEAST_ANGLE:
        return None
    stains = np.c_[np.cos(ends), np.sin(ends)] @ plane.T
    stains = stains[np.argsort(-stains[:, 0])]  # haematoxylin absorbs more red
    unmixing = np.linalg.pinv(stains.T).astype(np.float32)
    concentrations = np.percentile(unmixing @ density, 99, axis=1)
    if concentrations.min() <= 0:
        return None
    return {"stains": stains.tolist(), "concentrations": concentrations.tolist()}


def transfer(source: dict[str, Any], target: dict[str, Any]) -> Callable[[Image], Image]:
    """Unmixing, scaling and mixing again are one matrix on optical densities."""
    gain = np.divide(target["concentrations"], source["concentrations"])
    gain = gain.clip(1 / MOST_GAIN, MOST_GAIN)
    mixing = np.transpose(target["stains"]) * gain @ np.linalg.pinv(np.transpose(source["stains"]))
    to_log_light = np.c_[-mixing, np.full(3, np.log(LIGHT))]

    def normalise(tile: Image) -> Image:
        light = cv2.LUT(tile, DENSITY)
        cv2.transform(light, to_log_light, light)
        # OpenCV turns a float beyond the integers' range into 0, not 255.
        cv2.threshold(light, 6, 0, cv2.THRESH_TRUNC, light)
        return np.asarray(cv2.convertScaleAbs(cv2.exp(light, light)), np.uint8)

    return normalise
