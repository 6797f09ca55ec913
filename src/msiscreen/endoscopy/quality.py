"""Measures a frame's quality, and names the reason to drop it."""

from collections.abc import Mapping

import cv2
import numpy as np

from msiscreen.study.bags import Image
from msiscreen.study.images import resized

# All measures are taken at one size, on the middle, away from black corners and burnt-in text.
SIDE = 256
MIDDLE = np.s_[32:-32, 32:-32]
BLOCKS = 4
# The power that rounding to 8 bits and JPEG leave in the fine band of a featureless frame.
NOISE_POWER = 0.06


def measure(field: Image) -> dict[str, float]:
    image = resized(field, SIDE)
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma)[MIDDLE] for sigma in (1, 2, 4))
    # Blur takes more from a fine band than from the next, whatever the contrast. The median over
    # blocks ignores a sharp inset in a blurred frame.
    bands = [
        cv2.resize(band * band, (BLOCKS, BLOCKS), interpolation=cv2.INTER_AREA)
        for band in (fine - middle, middle - coarse)
    ]
    sharpness = np.sqrt(np.maximum(bands[0] - NOISE_POWER, 0) / (bands[1] + 1e-3))
    red, green = (image[MIDDLE][::2, ::2, channel].astype(np.float32) for channel in (0, 1))
    return {
        "sharpness": round(float(np.median(sharpness)), 3),
        "glare": round(float(np.mean((red >= 250) & (green >= 200))), 3),
        "brightness": round(float(np.median(grey[MIDDLE][::2, ::2])), 1),
        "redness": round(float(np.median((red - green) / (red + green + 1))), 3),
    }


def fault(measures: Mapping[str, float], limits: Mapping[str, float]) -> str | None:
    """Exposure comes first, since a black or white frame also lacks colour and detail."""
    if measures["brightness"] < limits["min_brightness"]:
        return "dark"
    if measures["glare"] > limits["max_glare"]:
        return "overexposed"
    if measures["redness"] < limits["min_redness"]:
        return "narrow-band"
    if measures["sharpness"] < limits["min_sharpness"]:
        return "blurred"
    return None
