"""A few measures of a patient's images, by which images of something else stand out."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from msiscreen.study.bags import Image, read_items

MEASURES = ["brightness", "contrast", "redness", "blueness", "colourfulness", "detail"]
SAMPLED = 16
# In H&E both dyes absorb green most. At least this share of the tissue's pixels must show it.
FEWEST_PINK = 0.5
# Mucosa is red, with about as much blue as green.
BLUE_LEAD = 10


def look_of(bags: Sequence[tuple[Path, int]]) -> list[float]:
    """`MEASURES`, as means over a sample of each bag."""
    measures = []
    for bag, count in bags:
        sample = np.unique(np.linspace(0, count - 1, SAMPLED).astype(int)).tolist()
        measures += [_measures(image) for image in read_items(bag, sample)]
    return list(np.mean(measures, axis=0).tolist())


def _measures(image: Image) -> list[float]:
    red, green, blue = np.moveaxis(image.astype(np.float32), 2, 0)
    grey = (red + green + blue) / 3
    spread = np.hypot((red - green).std(), (blue - green).std())
    detail = np.abs(np.diff(grey)).mean()
    found = grey.mean(), grey.std(), (red - green).mean(), (blue - green).mean(), spread, detail
    return [float(value) for value in found]


def are_he(pictures: Sequence[Path]) -> bool:
    """Judged on raw pixels, since stain normalisation would paint anything in H&E's colours."""
    from msiscreen.study.images import read_image

    shares = []
    for path in pictures[:SAMPLED]:
        pixels = read_image(path, 128).reshape(-1, 3).astype(np.int16)
        red, green, blue = pixels[(pixels.min(axis=1) < 200) & (pixels.max(axis=1) > 40)].T
        if len(green):
            shares.append(np.mean((green < red) & (green < blue - BLUE_LEAD)))
    return bool(shares and np.mean(shares) >= FEWEST_PINK)
