"""Cuts the border, and the text on it, from a frame."""

import cv2
import numpy as np
from numpy.typing import NDArray

from msiscreen.study.bags import Image

# The colonoscopy paper's rule: a row or column belongs to the field when a fifth of its pixels
# have a grey level from 5 to 250.
DARKEST, LIGHTEST = 5, 250
VALID_SHARE = 0.2
SMALLEST_FIELD = 0.2


def crop_border(frame: Image) -> Image:
    """The endoscope's field. A frame with no such field is left whole, for quality control."""
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    rim = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]]).astype(int)
    level = int(np.median(rim))
    is_border = np.mean(np.abs(rim - level) <= 3) > 0.5
    # Video black (16) and JPEG noise lie above the paper's 5. White is border only on a white
    # rim: elsewhere it is glare, which quality control must see.
    low = level + 2 * DARKEST if is_border and level <= 25 else DARKEST
    high = LIGHTEST if is_border and level > LIGHTEST else 255
    valid = cv2.inRange(grey, np.array(low), np.array(high))
    # The scope guide's green inset and the strokes of text would hold the crop open.
    valid[cv2.inRange(frame, np.array([0, 120, 0]), np.array([50, 255, 255])) > 0] = 0
    stroke = np.ones((min(grey.shape) // 100 * 2 + 1,) * 2, np.uint8)
    field = cv2.morphologyEx(valid, cv2.MORPH_OPEN, stroke) > 0
    cropped = frame[_extent(field.mean(axis=1)), _extent(field.mean(axis=0))]
    return cropped if cropped.size >= SMALLEST_FIELD * frame.size else frame


def _extent(shares: NDArray[np.float64]) -> slice:
    lines = np.flatnonzero(shares >= VALID_SHARE)
    return slice(lines[0], lines[-1] + 1) if len(lines) else slice(None)
