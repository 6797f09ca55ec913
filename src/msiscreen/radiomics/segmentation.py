"""The regions of a DICOM SEG: binary, fractional or a label map."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom.dataset import Dataset
from pydicom.pixels.utils import iter_pixels

from msiscreen.radiomics.dicom import decimals, heights_along, normal_of, of_frame, parsing_dicom
from msiscreen.radiomics.faults import check_size
from msiscreen.radiomics.grid import Floats, Scan, on_axes
from msiscreen.radiomics.regions import Region
from msiscreen.radiomics.volume import Volume
from msiscreen.study.errors import UnusableFile


def segment_regions(dataset: Dataset) -> list[Region]:
    if "PixelData" not in dataset:
        raise EOFError
    series = frozenset(
        str(item.get("SeriesInstanceUID")) for item in dataset.get("ReferencedSeriesSequence", [])
    )
    frame_of_reference = str(dataset.get("FrameOfReferenceUID") or "")
    frames = range(len(dataset.PerFrameFunctionalGroupsSequence))
    label_map = dataset.SegmentationType == "LABELMAP"
    owners = [
        of_frame(dataset, frame, "SegmentIdentificationSequence").get("ReferencedSegmentNumber")
        for frame in frames
    ]
    regions = []
    for segment in dataset.SegmentSequence:
        number = int(segment.SegmentNumber)
        own = [frame for frame in frames if label_map or owners[frame] == number]
        if number and own:  # 0 is a label map's background
            draw = partial(_draw, dataset, number, own, series)
            name = str(segment.get("SegmentLabel") or "")
            regions.append(Region(number, name, draw, series, frame_of_reference))
    return regions


def _draw(
    dataset: Dataset, number: int, frames: list[int], series: frozenset[str], scan: Volume
) -> Volume:
    with parsing_dicom("The mask"):
        positions, orientations = (
            np.array([decimals(of_frame(dataset, frame, group), keyword) for frame in frames])
            for group, keyword in (
                ("PlanePositionSequence", "ImagePositionPatient"),
                ("PlaneOrientationSequence", "ImageOrientationPatient"),
            )
        )
        measures = of_frame(dataset, frames[0], "PixelMeasuresSequence")
        between_rows, between_columns = decimals(measures, "PixelSpacing")
        if min(between_rows, between_columns) <= 0:
            raise ValueError("PixelSpacing")
        normal = normal_of(orientations[0])
        heights, sideways = heights_along(normal, positions)
        step = _slice_step(heights, measures, scan, series)
        askew = np.ptp(orientations, axis=0).max() > 1e-3 or sideways > between_rows / 2
        if step is None or askew:
            raise UnusableFile(
                "The segment's frames do not lie on one regular grid.",
                "Export the segment as a label image, for instance from 3D Slicer.",
            )
        levels = np.rint((heights - heights.min()) / step).astype(int)
        size = (dataset.Columns, dataset.Rows, levels.max() + 1)
        check_size(size, "The mask")
        voxels = np.zeros(size[::-1], bool)
        for level, plane in zip(levels, _planes(dataset, frames), strict=True):
            if dataset.SegmentationType == "LABELMAP":
                voxels[level] |= plane == number
            else:
                voxels[level] |= plane >= (dataset.get("MaximumFractionalValue") or 1) / 2
    along_row, along_column = orientations[0].reshape(2, 3)
    axes = np.column_stack(
        [along_row * between_columns, along_column * between_rows, normal * step]
    )
    return on_axes(voxels, axes, positions[heights.argmin()])


def _slice_step(
    heights: Floats, measures: Dataset, scan: Volume, series: frozenset[str]
) -> float | None:
    """The first likely step that puts every frame on a slice. Empty frames are often left out."""
    gaps = np.diff(np.sort(heights))
    gaps = gaps[gaps > 0.01]
    steps = [
        scan.spacing[2] if isinstance(scan, Scan) and scan.series in series else None,
        measures.get("SpacingBetweenSlices"),
        measures.get("SliceThickness"),
        gaps.sum() / np.rint(gaps / gaps.min()).sum() if gaps.size else scan.spacing[2],
    ]
    if steps[1]:  # a SEG that states its own step may be finer or coarser than its series
        steps[:2] = steps[1::-1]
    for step in (abs(float(step)) for step in steps if step):
        levels = (heights - heights.min()) / step
        if np.abs(levels - np.rint(levels)).max() < 0.2:
            return step
    return None


def _planes(dataset: Dataset, frames: list[int]) -> Iterator[NDArray[Any]]:
    if dataset.BitsAllocated > 1 or dataset.file_meta.TransferSyntaxUID.is_compressed:
        yield from iter_pixels(dataset, indices=frames)
        return
    # Frames of single bits follow each other with no padding, so may start inside a byte.
    packed, area = np.frombuffer(dataset.PixelData, np.uint8), dataset.Rows * dataset.Columns
    for frame in frames:
        byte, bit = divmod(frame * area, 8)
        bits = np.unpackbits(packed[byte : byte + area // 8 + 2], bitorder="little")
        yield bits[bit : bit + area].reshape(dataset.Rows, dataset.Columns)
