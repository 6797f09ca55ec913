"""The colonoscopy paper's augmentations. All geometry is one warp, and all colour one matrix."""

from collections.abc import Collection
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from msiscreen.evaluation.risk import Floats
from msiscreen.networks.stain_jitter import jitter_stain
from msiscreen.study.bags import Image

GREY = np.array([0.299, 0.587, 0.114])
CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], np.float64)


def augmented(image: Image, names: Collection[str], rng: Generator) -> Image:
    side = len(image)
    result: Any = np.array(image)
    if not {"crop", "flip", "rotate", "perspective"}.isdisjoint(names):
        old, new = ((np.array([_window(names, rng), CORNERS]) + 1) * side / 2 - 0.5).astype("f")
        warp = cv2.getPerspectiveTransform(old, new)
        result = cv2.warpPerspective(result, warp, (side, side), borderMode=cv2.BORDER_REFLECT)
    if "stain" in names:
        result = jitter_stain(result, rng)
    if "colour" in names:
        result = cv2.transform(result, _colour_matrix(float(GREY @ cv2.mean(result)[:3]), rng))
    if "blur" in names and rng.random() < 0.2:
        result = cv2.GaussianBlur(result, (0, 0), rng.uniform(0.3, 1.5) * max(side / 224, 0.5))
    if "erase" in names and rng.random() < 0.25:
        width, height = np.ceil(_sides(rng, (0.02, 0.15), 3) * side).astype(int)
        left, top = rng.integers(0, side - np.array([width, height]) + 1)
        result[top : top + height, left : left + width] = cv2.mean(result)[:3]
    return np.asarray(result, np.uint8)


def _sides(rng: Generator, areas: tuple[float, float], most_aspect: float) -> Floats:
    """A random rectangle's width and height, as shares of the image's."""
    aspect = most_aspect ** rng.uniform(-1, 1)
    return np.asarray(np.minimum(np.sqrt(rng.uniform(*areas) * np.array([aspect, 1 / aspect])), 1))


def _window(names: Collection[str], rng: Generator) -> Floats:
    """Where the new image's corners lie in the old one, which spans −1 to 1."""
    window = CORNERS.copy()
    if "flip" in names:
        window *= rng.choice([-1, 1], size=2)
    if "perspective" in names and rng.random() < 0.3:
        window *= rng.uniform(0.8, 1, size=(4, 2))
    if "crop" in names:
        sides = _sides(rng, (0.6, 1), 4 / 3)
        window = window * sides + rng.uniform(-1, 1, size=2) * (1 - sides)
    if "rotate" in names:
        angle = np.radians(rng.uniform(-15, 15))
        window = window @ np.array(
            [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
        )
    return window


def _colour_matrix(level: float, rng: Generator) -> Floats:
    brightness, contrast, saturation = rng.uniform(0.8, 1.2, size=3)
    # A small turn about the grey axis shifts the hue.
    hue = cv2.Rodrigues(np.full(3, rng.uniform(-0.2, 0.2) / np.sqrt(3)))[0]
    mix = hue @ (saturation * np.eye(3) + (1 - saturation) * GREY)
    return np.asarray(brightness * np.c_[contrast * mix, np.full(3, (1 - contrast) * level)])
