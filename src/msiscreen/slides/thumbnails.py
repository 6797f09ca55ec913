"""Draws what became of each tile on the slide's thumbnail."""

import cv2
import numpy as np
import simplejpeg

from msiscreen.slides.grid import Grid
from msiscreen.slides.survey import Fate, Fates
from msiscreen.study.bags import Image

# From Okabe and Ito's palette for colour-blind readers; the last is drawn on top.
FRAMES = {
    Fate.CLASSIFIER: (130, 130, 130),
    Fate.PEN: (0, 114, 178),
    Fate.BLUR: (230, 159, 0),
    Fate.KEPT: (0, 158, 115),
}


def show_fates(thumbnail: Image, slide_size: tuple[int, int], grid: Grid, fates: Fates) -> Image:
    """Kept tiles in full colour on a faded slide, and a frame in the colour of each fate."""
    picture = np.asarray(cv2.convertScaleAbs(thumbnail, alpha=0.45, beta=0.55 * 255), np.uint8)
    scale = np.divide(thumbnail.shape[1::-1], slide_size)
    for fate, colour in FRAMES.items():
        corners = grid.coords(np.flatnonzero(fates == fate))
        boxes = np.rint(np.c_[corners * scale, (corners + grid.side) * scale]).astype(int)
        for left, top, right, bottom in boxes.tolist():
            if fate == Fate.KEPT:
                picture[top:bottom, left:right] = thumbnail[top:bottom, left:right]
            cv2.rectangle(picture, (left, top), (right, bottom), colour)
    return picture


def as_jpeg(image: Image) -> bytes:
    return bytes(simplejpeg.encode_jpeg(image, quality=85, colorsubsampling="444"))
