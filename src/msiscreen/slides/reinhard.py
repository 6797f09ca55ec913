"""Reinhard et al. (2001): match each CIELAB channel's mean and spread to a reference's."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from msiscreen.study.bags import Image

MOST_GAIN = 5.0
LEAST_SPREAD = 2.0  # in lightness; below it the image is blank or of one colour

# OpenCV keeps L* (0 to 100), a* and b* in bytes, as value * SCALE + OFFSET.
SCALE = np.array([2.55, 1, 1])
OFFSET = np.array([0, 128, 128])

# From the same tiles as Macenko's reference.
REFERENCE = {"mean": [62.25, 28.13, -15.37], "sd": [17.47, 10.31, 7.46]}


def describe(pixels: Image) -> dict[str, Any] | None:
    """The mean and standard deviation of L*, a* and b*, if (n, 3) pixels are not all alike."""
    lab = (cv2.cvtColor(pixels[None], cv2.COLOR_RGB2Lab)[0] - OFFSET) / SCALE
    spread = lab.std(axis=0)
    if spread[0] < LEAST_SPREAD or not spread.all():
        return None
    return {"mean": lab.mean(axis=0).tolist(), "sd": spread.tolist()}


def transfer(source: dict[str, Any], target: dict[str, Any]) -> Callable[[Image], Image]:
    gain = np.divide(target["sd"], source["sd"]).clip(1 / MOST_GAIN, MOST_GAIN)
    values = (np.arange(256)[:, None] - OFFSET) / SCALE
    moved = (values - source["mean"]) * gain + target["mean"]
    table = np.rint(moved * SCALE + OFFSET).clip(0, 255).astype(np.uint8)[None]

    def normalise(tile: Image) -> Image:
        lab = cv2.LUT(cv2.cvtColor(tile, cv2.COLOR_RGB2Lab), table)
        return np.asarray(cv2.cvtColor(lab, cv2.COLOR_Lab2RGB), np.uint8)

    return normalise
