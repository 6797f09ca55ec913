"""Draws tile scores on a slide's thumbnail."""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from msiscreen.study.bags import Image

SMALLEST_WIDTH = 600
LEGEND = 44


def draw_heatmap(
    thumbnail: Image,
    notes: Mapping[str, Any],
    coords: NDArray[np.int64],
    scores: NDArray[np.float64],
    caption: str,
) -> Image:
    """Scores from 0 to 1 in the viridis colours, over the slide in grey. `notes` are the bag's."""
    width = max(SMALLEST_WIDTH, thumbnail.shape[1])
    # A narrow strip of tiles would otherwise be drawn very tall.
    scale = min(width / notes["width"], max(4 * width, len(thumbnail)) / notes["height"])
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY)
    grey = cv2.resize(grey, (width, max(1, round(notes["height"] * scale))))
    picture = np.repeat(grey[..., None], 3, axis=2).astype(np.float32)
    palette = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], cv2.COLORMAP_VIRIDIS)[
        0, :, ::-1
    ]
    boxes = np.rint(np.c_[coords, coords + notes["side"]] * scale).astype(int)
    for (left, top, right, bottom), score in zip(boxes.tolist(), scores, strict=True):
        tile = picture[top : max(bottom, top + 1), left : max(right, left + 1)]
        tile += 0.75 * (palette[round(255 * score)] - tile)
    legend = np.full((LEGEND, width, 3), 255, np.uint8)
    legend[14:30, 26:282] = palette
    for text, left in (("0", 10), ("1", 287), (caption, 312)):
        cv2.putText(
            legend, text, (left, 27), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0, 0, 0), 1, cv2.LINE_AA
        )
    return np.vstack([picture.astype(np.uint8), legend])
