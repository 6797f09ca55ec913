"""Stacks the slices of a DICOM series into the volume that SimpleITK would read."""

import filecmp
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom.dataset import FileDataset
from pydicom.uid import ExplicitVRLittleEndian, ImplicitVRLittleEndian

from msiscreen.radiomics.dicom import (
    UNDEFINED_LENGTH,
    decimals,
    heights_along,
    normal_of,
    of_frame,
    parsing_dicom,
)
from msiscreen.radiomics.faults import check_size, in_colour
from msiscreen.radiomics.grid import Floats, Scan
from msiscreen.radiomics.itk_reader import itk_reader
from msiscreen.radiomics.native.itk import sitk
from msiscreen.radiomics.series import A_FILE, PIXEL_FORMAT, Series
from msiscreen.study.errors import UnusableFile

CONVERT = "Convert the series with dcm2niix, and use the NIfTI file that the mask fits."


def read_series(series: Series) -> Scan:
    with parsing_dicom(A_FILE):
        images = _without_copies(series.images)
        formats = {_format(image) for image in images}
        for image in images:
            _check_whole(image)
        planes = [(image, *plane) for image in images for plane in _planes(image)]
        check_size((images[0].Columns, images[0].Rows, len(planes)), "The scan")
        if images[0].get("SamplesPerPixel", 1) > 1 or "PALETTE" in str(formats):
            raise in_colour("The scan")
        positions, layouts = (np.array([plane[part] for plane in planes]) for part in (2, 3))
        if len({form[:2] for form in formats}) > 1 or np.ptp(layouts, axis=0).max() > 1e-3:
            raise UnusableFile("The series' slices differ in size or orientation.", CONVERT)
        order = _order(positions, layouts[0])

        opened, first_frame = planes[order[0]][:2]
        first = _decode(opened)
        frames = sitk.GetArrayFromImage(first)
        direction = np.reshape(first.GetDirection(), (3, 3))
        if direction[:, 2] @ normal_of(layouts[0, :6]) < 0 and len(planes) > 1:
            if len(images) == 1:  # ITK keeps the frames of one file in their stored order
                order = order[::-1]
            else:
                direction[:, 2] *= -1
        # Unpacking a slice here is several times faster, and is done only if it gives ITK's values.
        plain = len(formats) == 1 and all(map(_is_plain, images))
        plain = plain and np.array_equal(_unpack(opened, opened, frames.dtype), frames[first_frame])
        model = opened
        voxels = np.empty((len(planes), *frames.shape[1:]), frames.dtype)
        for z, index in enumerate(order):
            image, frame = planes[index][:2]
            if plain:
                voxels[z] = _unpack(image, model, voxels.dtype)
                continue
            if image is not opened:
                opened, frames = image, sitk.GetArrayFromImage(_decode(image))
            # Slices may be scaled differently, and ITK would cut them all to the first one's type.
            voxels = voxels.astype(np.promote_types(voxels.dtype, frames.dtype), copy=False)
            voxels[z] = frames[frame]
        frame_of_reference = str(model.get("FrameOfReferenceUID") or "")

    spacing, origin = first.GetSpacing(), positions[order[0]]
    if len(planes) > 1:
        length = float(np.linalg.norm(positions[order[-1]] - origin))
        spacing = (*spacing[:2], length / (len(planes) - 1))
    geometry = spacing, tuple(origin.tolist()), tuple(direction.ravel().tolist())
    return Scan(voxels, *geometry, series.uid, frame_of_reference)


def _path(image: FileDataset) -> Path:
    return Path(str(image.filename))


def _format(image: FileDataset) -> tuple[Any, ...]:
    """The bytes that say how pixels are stored: comparing them spares parsing them."""
    return tuple(getattr(image.get_item(keyword), "value", None) for keyword in PIXEL_FORMAT)


def _without_copies(images: list[FileDataset]) -> list[FileDataset]:
    seen: dict[Any, FileDataset] = {}
    kept = []
    for image in images:
        twin = seen.setdefault(image.get_item("SOPInstanceUID").value, image)
        if twin is image or not filecmp.cmp(_path(twin), _path(image), shallow=False):
            kept.append(image)
    return kept


def _pixels(image: FileDataset) -> Any:
    return image.get_item("PixelData", keep_deferred=True)


def _check_whole(image: FileDataset) -> None:
    pixels = _pixels(image)
    deflated = "Deflated" in str(getattr(image.file_meta.get("TransferSyntaxUID"), "name", ""))
    measurable = not deflated and pixels.length != UNDEFINED_LENGTH
    if measurable and pixels.value_tell + pixels.length > _path(image).stat().st_size:
        raise EOFError


def _planes(image: FileDataset) -> Iterator[tuple[int, Floats, Floats]]:
    """Each frame's index, its position, and its orientation followed by its pixel spacing."""
    enhanced = "PerFrameFunctionalGroupsSequence" in image
    frames = int(image.get("NumberOfFrames") or 1)
    scalings = (
        of_frame(image, frame, "PixelValueTransformationSequence") for frame in range(frames)
    )
    if frames > 1 and (not enhanced or len({str(scaling) for scaling in scalings}) > 1):
        raise UnusableFile("The scan's frames have no positions, or differ in scaling.", CONVERT)
    for frame in range(frames):
        position, orientation, measures = (
            of_frame(image, frame, f"{group}Sequence") if enhanced else image
            for group in ("PlanePosition", "PlaneOrientation", "PixelMeasures")
        )
        layout = (
            decimals(orientation, "ImageOrientationPatient"),
            decimals(measures, "PixelSpacing"),
        )
        yield frame, decimals(position, "ImagePositionPatient"), np.concatenate(layout)


def _order(positions: Floats, layout: Floats) -> NDArray[np.intp]:
    """The slices from lowest to highest, if they make an even, upright stack."""
    heights, sideways = heights_along(normal_of(layout[:6]), positions)
    order = np.argsort(heights, kind="stable")
    gaps = np.diff(heights[order])
    if (repeated := int((gaps < 1e-3).sum())) > 0:
        raise UnusableFile(
            f"{repeated} of the series' {len(order)} slices repeat another's position.",
            "Keep one phase, echo or b-value in the folder, with each slice once.",
        )
    # Positions are often rounded to a tenth of a millimetre.
    if gaps.size and np.ptp(gaps) > max(0.1 * gaps.min(), min(0.11, 0.5 * gaps.min())):
        raise UnusableFile(
            f"Slices are missing or unevenly spaced: they lie {gaps.min():.3g} to "
            f"{gaps.max():.3g} mm apart.",
            f"Export the whole series again. If it was scanned so: {CONVERT}",
        )
    if sideways > layout[6:].min() / 2:
        raise UnusableFile("The slices are shifted sideways, as by a tilted gantry.", CONVERT)
    return order


def _decode(image: FileDataset) -> Any:
    with itk_reader(_path(image).read_bytes(), ".dcm", A_FILE) as reader:
        return reader.Execute()


def _is_plain(image: FileDataset) -> bool:
    syntax = image.file_meta.get("TransferSyntaxUID")
    uncompressed = syntax in (ImplicitVRLittleEndian, ExplicitVRLittleEndian)
    return uncompressed and "PerFrameFunctionalGroupsSequence" not in image


def _unpack(image: FileDataset, model: FileDataset, dtype: np.dtype[Any]) -> NDArray[Any]:
    """The rescaled pixels of an uncompressed slice that is stored as `model` is."""
    stored = np.dtype(f"<{'i' if model.PixelRepresentation else 'u'}{model.BitsAllocated // 8}")
    pixels = _pixels(image)
    with _path(image).open("rb") as file:
        file.seek(pixels.value_tell)
        plane = np.frombuffer(file.read(pixels.length), stored, model.Rows * model.Columns)
    if unused := model.BitsAllocated - model.BitsStored:
        plane = (plane << unused) >> unused
    plane = plane.astype(dtype)
    slope, intercept = np.array(
        [model.get("RescaleSlope") or 1, model.get("RescaleIntercept") or 0], float
    ).astype(dtype)
    if slope != 1:
        plane *= slope
    plane += intercept
    return plane.reshape(model.Rows, model.Columns)
