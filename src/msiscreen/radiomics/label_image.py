"""The regions of a label image: its values, or the named segments of a 3D Slicer file."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from msiscreen.radiomics.faults import parsing
from msiscreen.radiomics.grid import axes_of, cropped
from msiscreen.radiomics.image_file import read_layers
from msiscreen.radiomics.native.boxes import bounding_box
from msiscreen.radiomics.regions import Region
from msiscreen.radiomics.volume import Volume
from msiscreen.study.errors import UnusableFile

MOST_LABELS = 256  # more values than this are a scan's, given in the mask's place


def label_regions(path: Path) -> list[Region]:
    layers, fields = read_layers(path, "The mask")
    with parsing("The mask"):
        names = _segment_names(fields)
    regions = []
    for index, layer in enumerate(layers):
        # Seen as unsigned numbers, negative labels and NaN are above the background too.
        labels = cropped(layer, bounding_box(layer.voxels.view(f"u{layer.voxels.itemsize}")))
        if labels.voxels.size:
            labels = _whole_numbers(labels)
            values = np.unique(labels.voxels[labels.voxels != 0])
            if len(values) > MOST_LABELS:
                raise UnusableFile(
                    f"The mask has {len(values):,} different values, as a scan has.",
                    "Check that `image:` and `mask:` are not swapped.",
                )
            for value in map(int, values):
                draw = partial(_draw, layer, labels, value)
                regions.append(Region(value, names.get((index, value), ""), draw))
    return regions


def _segment_names(fields: dict[str, str]) -> dict[tuple[int, int], str]:
    """Names by layer and label. Before Slicer 4.11, each segment had a layer of its own."""
    names = {}
    for key, name in fields.items():
        if match := re.fullmatch(r"(Segment(\d+))_Name", key):
            layer = fields.get(f"{match[1]}_Layer", match[2]).lstrip("=")
            label = fields.get(f"{match[1]}_LabelValue", "1").lstrip("=")
            names[int(layer), int(label)] = name[1:].encode(errors="replace").decode()
    return names


def _whole_numbers(labels: Volume) -> Volume:
    if labels.voxels.dtype.kind != "f":
        return labels
    values = np.nan_to_num(labels.voxels, nan=0, posinf=0, neginf=0)
    rounded = np.rint(values)
    if np.abs(values - rounded).max() > 1e-3:
        raise UnusableFile(
            "The mask has fractional values, as a probability map or an interpolated mask has.",
            "Threshold it to 0 and 1, and resample masks by nearest neighbour only.",
        )
    return replace(labels, voxels=rounded)


def _draw(whole: Volume, labels: Volume, value: int, scan: Volume) -> Volume:
    # Such a mask may overlap the scan by chance, and would then outline the wrong tissue.
    same_size = sorted(whole.voxels.shape) == sorted(scan.voxels.shape)
    if same_size and _is_unplaced(whole) and not _is_unplaced(scan):
        raise UnusableFile(
            "The mask has the scan's size but no position or voxel size of its own.",
            "Save it with the scan's origin, spacing and direction.",
        )
    return replace(labels, voxels=labels.voxels == value)


def _is_unplaced(volume: Volume) -> bool:
    """Whether the geometry is what libraries give to a bare array."""
    return np.allclose(volume.origin, 0, atol=1e-3) and np.allclose(
        np.abs(axes_of(volume)), np.eye(3), atol=1e-3
    )
