"""Decodes ordinary image files, and stores a patient's images as one bag."""

import io
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import xxhash

from msiscreen.study.bags import BagWriter, Image
from msiscreen.study.errors import UnusableFile

FORMATS = ("JPEG", "PNG", "BMP", "TIFF")
MOST_PIXELS = 80_000_000
MOST_BYTES = 500_000_000
BAG = "bag.h5"

# The image to store, or None to drop it, and what to record about it.
Preparation = Callable[[Path], tuple[Image | None, dict[str, Any]]]


def read_image(path: Path, least_side: int) -> Image:
    """RGB pixels. A large JPEG is decoded at a reduced scale that keeps `least_side`."""
    too_large = UnusableFile(
        f"The file is over {MOST_PIXELS // 10**6} megapixels or {MOST_BYTES // 10**6} MB.",
        "Give single frames or tiles. Whole slides need `kind: slides`.",
    )
    if path.stat().st_size > MOST_BYTES:
        raise too_large
    # Read first, so that a failing disk is not taken for a faulty image.
    content = io.BytesIO(path.read_bytes())
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            PIL.Image.open(content, "r", FORMATS) as file,
        ):
            if file.width * file.height > MOST_PIXELS:
                raise too_large
            file.draft("RGB", (least_side, least_side))
            PIL.ImageOps.exif_transpose(file, in_place=True)
            if file.mode.startswith("I;16"):
                return np.repeat((np.asarray(file) >> 8).astype(np.uint8)[..., None], 3, axis=2)
            return np.asarray(file if file.mode == "RGB" else file.convert("RGB"))
    except PIL.Image.DecompressionBombError:
        raise too_large from None
    except PIL.UnidentifiedImageError:
        raise UnusableFile(
            "The file is not a JPEG, PNG, BMP or TIFF image.",
            "Export it again as JPEG or PNG, or narrow the pattern so that it is left out.",
        ) from None
    except (OSError, SyntaxError, ValueError, EOFError):
        raise UnusableFile(
            "The image is damaged or cut short.", "Export or copy it again."
        ) from None


def resized(image: Image, side: int) -> Image:
    method = cv2.INTER_AREA if min(image.shape[:2]) >= side else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, (side, side), interpolation=method), np.uint8)


def store_images(paths: Sequence[Path], prepare: Preparation, folder: Path) -> list[dict[str, Any]]:
    """Write the usable images to one bag in `folder`, and give a record for each file."""
    records = []
    with BagWriter(folder / BAG) as bag:
        for path in paths:
            try:
                image, record = prepare(path)
            except UnusableFile as fault:
                image, record = None, fault.record()
            if image is not None:
                record = {**record, "bag": BAG, "first": bag.count, "images": 1}
                record["pixels"] = xxhash.xxh3_128_hexdigest(image.tobytes())
                bag.add(image[None])
            records.append(record)
    return records
