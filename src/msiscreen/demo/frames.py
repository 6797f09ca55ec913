"""Synthetic colonoscopy frames: mucosa, a lesion whose look carries the signal, and a border."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from msiscreen.study.bags import Image

FIELD = 192
MUCOSA, RED_LESION, MUCUS = (195, 115, 95), (170, 60, 60), (225, 185, 120)


def _texture(cells: int, rng: Generator) -> NDArray[np.float32]:
    noise = rng.standard_normal((cells, cells), np.float32)
    return np.asarray(cv2.resize(noise, (FIELD, FIELD), interpolation=cv2.INTER_CUBIC), np.float32)


def draw_frame(signal: float, rng: Generator, fault: str = "") -> Image:
    """The higher the signal, the more of the lesion is covered in pale mucus."""
    rows, columns = np.mgrid[:FIELD, :FIELD].astype(np.float32) / FIELD
    centre = rng.uniform(0.4, 0.6, size=2)
    distance = np.hypot(rows - centre[0], columns - centre[1]) + 0.02 * _texture(6, rng)
    lesion = np.clip((rng.uniform(0.28, 0.33) - distance) * 30, 0, 1)[..., None]
    mucus = np.clip((_texture(16, rng) + 0.5 * signal - 0.3) * 4, 0, 1)[..., None]
    colour = (1 - lesion) * MUCOSA + lesion * ((1 - mucus) * RED_LESION + mucus * MUCUS)
    light = rng.uniform(0.85, 1.05) * (1.05 - 0.5 * distance**2) + 0.04 * _texture(8, rng)
    field = colour * (light + 0.04 * _texture(72, rng))[..., None]
    if fault == "blurred":
        field = cv2.GaussianBlur(field, (0, 0), 5)
    field *= {"overexposed": 3, "dark": 0.12, "narrow-band": (0.6, 1.1, 1.1)}.get(fault, 1)
    field[np.abs(rows - 0.5) + np.abs(columns - 0.5) > 0.85] = 0
    frame = np.pad(np.clip(field, 0, 255).astype(np.uint8), ((12, 12), (72, 16), (0, 0)))
    cv2.putText(frame, "SYNTHETIC", (4, 24), cv2.FONT_HERSHEY_PLAIN, 0.7, (230, 230, 230))
    return frame
