"""Tells tissue from glass and ink by colour, and sharp tiles from blurred ones."""

import cv2
import numpy as np
from numpy.typing import NDArray

from msiscreen.slides.reading import resize
from msiscreen.study.bags import Image

Mask = NDArray[np.bool_]

FOCUS_MPP = 2.3  # sharpness is judged at this scale, whatever the size of the stored tiles


def tissue_and_ink(thumbnail: Image) -> tuple[Mask, Mask]:
    """Haematoxylin and eosin both absorb green most, so tissue runs from violet to pink."""
    hsv = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2HSV)
    hue, saturation, value = hsv[..., 0].astype(np.int16) * 2, hsv[..., 1] / 255, hsv[..., 2]
    chroma = saturation * value
    # Blue ink over pink tissue has the hue of haematoxylin, but is far more saturated.
    stain_hue = (hue >= np.where(saturation > 0.62, 258, 236)) & (hue <= 352)
    ink = (value < 50) | (~stain_hue & (chroma >= 35))
    return stain_hue & ~ink & (chroma >= _glass_tint(thumbnail, chroma) + 8), ink


def _glass_tint(thumbnail: Image, chroma: NDArray[np.float64]) -> float:
    """Some scanners' glass is faintly pink. A threshold above all of them would lose mucin."""
    green = thumbnail[..., 1]
    flat = cv2.morphologyEx(green, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) <= 3
    glass = flat & (green >= 200) & (green < 254)  # pure white is padding
    return min(float(np.median(chroma[glass])), 14.0) if glass.any() else 0.0


def sharpness(tile: Image, microns: float) -> float:
    """The size of the grey level's second derivative over that of its first; 0 if featureless.

    As a ratio it does not depend on contrast, so pale tissue in focus passes.
    """
    grey = np.asarray(cv2.cvtColor(tile, cv2.COLOR_RGB2GRAY), np.uint8)
    side = max(round(microns / FOCUS_MPP), 16)
    if side < len(grey) / 1.5:
        # A whole factor keeps OpenCV on its quickest path.
        grey = resize(grey, (len(grey) // round(len(grey) / side),) * 2)
    slope = np.hypot(cv2.norm(grey[1:], grey[:-1]), cv2.norm(grey[:, 1:], grey[:, :-1]))
    if slope < 2 * len(grey):  # under two grey levels a pixel is the camera's noise
        return 0.0
    return float(cv2.norm(cv2.Laplacian(grey, cv2.CV_16S)) / slope)
