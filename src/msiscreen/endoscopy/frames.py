"""Turns one patient's raw frames into a bag."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msiscreen.endoscopy import quality
from msiscreen.endoscopy.crop import crop_border
from msiscreen.study.bags import Image
from msiscreen.study.images import read_image, resized, store_images


def prepare_frame(path: Path, settings: Mapping[str, Any]) -> tuple[Image | None, dict[str, Any]]:
    """The frame as a network sees it, or None if it is dropped, and its measures."""
    frame = read_image(path, least_side=max(settings["size"], quality.SIDE) * 5 // 4)
    field = crop_border(frame) if settings["crop"] else frame
    measures = quality.measure(field)
    if reason := quality.fault(measures, settings["quality"]):
        return None, {**measures, "dropped": reason}
    return resized(field, settings["size"]), measures


def prepare_frames(
    items: Sequence[Mapping[str, Path]], settings: Mapping[str, Any], folder: Path
) -> list[dict[str, Any]]:
    paths = [item["file"] for item in items]
    return store_images(paths, lambda path: prepare_frame(path, settings), folder)
