"""Writes one slide's embeddings as STAMP reads them."""

import math
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from msiscreen.study.outputs import replacing

# STAMP refuses files of a version above its own. This one has the layout that is written here.
VERSION = "2.0.0"
# What STAMP's own tiles measure, for images that come with no place or size.
USUAL_MICRONS = 256.0


def write_stamp(
    path: Path,
    vectors: NDArray[Any],
    corners: NDArray[np.float64] | None,
    microns: float,
    pixels: int,
    extractor: str,
) -> None:
    """`corners` are in microns. Without them, the images are laid on a square grid."""
    grid = microns * np.column_stack(divmod(np.arange(len(vectors)), math.isqrt(len(vectors))))
    with replacing(path) as partial, h5py.File(partial, "w", locking=False) as file:
        file["feats"] = vectors.astype(np.float16)
        file["coords"] = (grid if corners is None else corners).astype(np.float32)
        file.attrs.update(
            stamp_version=VERSION,
            extractor=extractor,
            feat_type="tile",
            unit="um",
            tile_size_um=microns,
            tile_size_px=pixels,
        )
