"""Reads tumour outlines from the GeoJSON that QuPath exports, and draws them as a mask."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from msiscreen.study.errors import UnusableFile, some

Polygon = list[NDArray[np.float64]]  # rings of (x, y): the outer one, then its holes

EXPORT = "In QuPath, select the tumour's annotations and export them as GeoJSON."


def read_outlines(path: Path, classes: Sequence[str]) -> list[Polygon]:
    """The areas of the given classes, or all areas if none has a class."""
    content = path.read_bytes()
    try:
        areas = list(_areas(json.loads(content), ()))
    except (ValueError, KeyError, TypeError, AttributeError, IndexError) as error:
        raise UnusableFile("The slide's outline file is not valid GeoJSON.", EXPORT) from error
    if not areas:
        raise UnusableFile("The slide's outline file has no annotation with an area.", EXPORT)
    found = sorted({name for names, _ in areas for name in names})
    wanted = {name.casefold() for name in classes}
    chosen = [
        polygon
        for names, polygon in areas
        if not found or any(name.casefold() in wanted for name in names)
    ]
    if not chosen:
        raise UnusableFile(
            f"The slide's outlines have the classes {some(found)}, and not {' or '.join(classes)}.",
            "Classify the tumour's outlines in QuPath, or set `outline_classes`.",
        )
    return chosen


def draw_outlines(
    polygons: Sequence[Polygon], shape: tuple[int, int], scale: float, origin: tuple[int, int]
) -> NDArray[np.bool_]:
    """A mask with `scale` pixels to one of the slide's, where the outlines' (0, 0) is `origin`."""
    mask = np.zeros(shape, np.uint8)
    for polygon in polygons:  # one at a time, or overlaps would cancel as holes do
        # OpenCV counts from the centre of the first pixel, here in sixteenths.
        rings = [((ring + origin) * scale - 0.5) * 16 for ring in polygon]
        points = [np.rint(ring).clip(-(2**24), 2**24).astype(np.int32) for ring in rings]
        cv2.fillPoly(mask, points, (1,), shift=4)
    return mask > 0


def _areas(node: Any, names: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Polygon]]:
    """Each polygon under a GeoJSON object, with its classes. Points and lines have no area."""
    if isinstance(node, list):
        for child in node:
            yield from _areas(child, names)
    elif node["type"] in {"FeatureCollection", "GeometryCollection"}:
        yield from _areas(node.get("features", node.get("geometries")), names)
    elif node["type"] == "Feature":
        properties = node.get("properties") or {}
        kind = properties.get("objectType", properties.get("object_type", "annotation"))
        if kind == "annotation" and node["geometry"]:  # not cells or other detections
            yield from _areas(node["geometry"], _classes(properties.get("classification")))
    elif node["type"] in {"Polygon", "MultiPolygon"}:
        polygons = [node["coordinates"]] if node["type"] == "Polygon" else node["coordinates"]
        for rings in filter(None, polygons):
            yield names, [np.asarray_chkfinite(ring, float)[:, [0, 1]] for ring in rings]


def _classes(classification: Any) -> tuple[str, ...]:
    """A derived class, such as "Tumor: Positive", counts as each of its parts."""
    if isinstance(classification, dict):
        classification = classification.get("name") or ":".join(classification.get("names", []))
    return tuple(part.strip() for part in classification.split(":")) if classification else ()
