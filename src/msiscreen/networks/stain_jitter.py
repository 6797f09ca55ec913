"""Stain jitter (Tellez et al. 2018): vary how much of each stain a tile seems to hold."""

import cv2
import numpy as np

from msiscreen.study.bags import Image

# Ruifrok and Johnston's optical densities of haematoxylin, eosin and DAB, one a column.
STAINS = np.array([[0.65, 0.70, 0.29], [0.07, 0.99, 0.11], [0.27, 0.57, 0.78]]).T
UNMIX = np.linalg.inv(STAINS)
DENSITY = -np.log(np.arange(256, dtype=np.float32).clip(0.25) / 255)


def jitter_stain(image: Image, rng: np.random.Generator, strength: float = 0.05) -> Image:
    """Scale each stain by 1 ± `strength` and shift it by ± `strength`, both drawn uniformly."""
    gain, shift = rng.uniform(-strength, strength, (2, 3))
    mixing = STAINS * (1 + gain) @ UNMIX
    light = cv2.LUT(image, DENSITY)
    cv2.transform(light, np.c_[-mixing, np.log(255) - STAINS @ shift], light)
    return np.asarray(cv2.convertScaleAbs(cv2.exp(light, light)), np.uint8)
