"""The regions of a DICOM RTSTRUCT: contours, filled by voxel centre."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from pydicom.dataset import Dataset

from msiscreen.radiomics.dicom import decimals, parsing_dicom
from msiscreen.radiomics.faults import check_size
from msiscreen.radiomics.grid import Floats, Scan, axes_of, on_axes
from msiscreen.radiomics.regions import Region
from msiscreen.radiomics.volume import Volume
from msiscreen.study.errors import UnusableFile

SAME_PLANE = 0.05  # mm
THICKEST_SLICE = 10.0  # mm; contours further apart are separate pieces


def contour_regions(dataset: Dataset) -> list[Region]:
    """The ROIs that enclose something: points, lines and empty ROIs are left out."""
    series = frozenset(
        str(item.get("SeriesInstanceUID"))
        for frame in dataset.get("ReferencedFrameOfReferenceSequence", [])
        for study in frame.get("RTReferencedStudySequence", [])
        for item in study.get("RTReferencedSeriesSequence", [])
    )
    contours: dict[int, list[Dataset]] = {}
    for roi in dataset.ROIContourSequence:
        for contour in roi.get("ContourSequence", []):
            if contour.ContourGeometricType in ("CLOSED_PLANAR", "CLOSEDPLANAR_XOR"):
                contours.setdefault(int(roi.ReferencedROINumber), []).append(contour)
    return [
        Region(
            number,
            str(roi.get("ROIName") or ""),
            partial(_draw, contours[number], series),
            series,
            str(roi.get("ReferencedFrameOfReferenceUID") or ""),
        )
        for roi in dataset.StructureSetROISequence
        if (number := int(roi.ROINumber)) in contours
    ]


def _draw(contours: list[Dataset], series: frozenset[str], scan: Volume) -> Volume:
    with parsing_dicom("The mask"):
        read = [decimals(contour, "ContourData").reshape(-1, 3) for contour in contours]
    # A contour that is stored twice would cancel itself out.
    polygons: list[Floats] = list({polygon.tobytes(): polygon for polygon in read}.values())
    axes = _grid_for(polygons, scan)
    step = float(np.linalg.norm(axes[:, 2]))
    polygons = [(polygon - scan.origin) @ np.linalg.inv(axes).T for polygon in polygons]
    if max(np.ptp(polygon[:, 2]) for polygon in polygons) * step > 0.5:
        raise UnusableFile(
            "The region's contours do not lie in parallel planes.",
            "Export the region as a label image or a DICOM SEG.",
        )
    polygons.sort(key=lambda polygon: polygon[:, 2].mean())
    levels = np.array([polygon[:, 2].mean() for polygon in polygons])
    starts_plane = np.diff(levels, prepend=-np.inf) * step > SAME_PLANE
    plane_of, heights = np.cumsum(starts_plane) - 1, levels[starts_plane]

    # A contour stands for a slab as thick as the slices that it was drawn on.
    thickness = max(1.0, min(scan.spacing) / step)
    if len(heights) > 1 and not (isinstance(scan, Scan) and scan.series in series):
        gaps = np.sort(np.diff(heights))
        if (usual := gaps[(len(gaps) - 1) // 2]) * step <= THICKEST_SLICE:
            thickness = usual
    points = np.concatenate(polygons)
    margin = np.array([0, 0, thickness / 2])
    low = np.floor(points.min(axis=0) - margin)
    size = [int(length) + 1 for length in np.ceil(points.max(axis=0) + margin) - low]
    check_size(size, "The mask")
    voxels = np.zeros(size[::-1], bool)
    for z in range(size[2]):
        # The nudge gives a slice that lies on the border of two slabs to one of them.
        distances = np.abs(heights - (low[2] + z + 0.01))
        nearest = distances.argmin()
        between = heights[0] < low[2] + z < heights[-1]
        if distances[nearest] <= thickness * (0.55 if between else 0.5):
            for index in np.flatnonzero(plane_of == nearest):
                voxels[z] ^= _fill(polygons[index][:, :2] - low[:2], size[1], size[0])
    return on_axes(voxels, axes, scan.origin + axes @ low)


def _grid_for(polygons: list[Floats], scan: Volume) -> Floats:
    """Axes with z across the contours: the scan's own if they fit, or else finer ones."""
    centred = np.concatenate([polygon - polygon.mean(axis=0) for polygon in polygons])
    principal = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1]
    axes = axes_of(scan)
    for across in (2, 1, 0):
        if np.abs(centred @ axes[:, across]).max() < SAME_PLANE * scan.spacing[across]:
            return np.roll(axes, 2 - across, axis=1)
    return np.asarray(principal * min(scan.spacing) / 2, float)


def _fill(polygon: Floats, rows: int, columns: int) -> NDArray[np.bool_]:
    """The pixels whose centres are inside: an odd number of edges cross their row to the left."""
    start, end = polygon, np.roll(polygon, -1, axis=0)
    y = np.arange(rows)[:, None]
    row, edge = np.nonzero((start[:, 1] <= y) != (end[:, 1] <= y))
    (x0, y0), (x1, y1) = start[edge].T, end[edge].T
    column = np.ceil(x0 + (row - y0) * (x1 - x0) / (y1 - y0)).astype(int)
    crossings = np.zeros((rows, columns + 1), bool)
    np.logical_xor.at(crossings, (row, column), True)
    return np.logical_xor.accumulate(crossings, axis=1)[:, :columns]
