"""Sorts the images in a folder into DICOM series, and chooses one."""

from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path

import pydicom
from pydicom.dataset import FileDataset
from pydicom.tag import Tag

from msiscreen.radiomics.dicom import first_bytes, parsing_dicom
from msiscreen.radiomics.faults import damaged
from msiscreen.radiomics.files import has_suffix
from msiscreen.study.errors import UnusableFile, some
from msiscreen.study.folders import files_under

A_FILE = "A file of the DICOM series"
PIXEL_FORMAT = (
    "Rows",
    "Columns",
    "SamplesPerPixel",
    "PhotometricInterpretation",
    "BitsAllocated",
    "BitsStored",
    "HighBit",
    "PixelRepresentation",
    "RescaleSlope",
    "RescaleIntercept",
)
_TAGS = [
    Tag(keyword)
    for keyword in (
        *PIXEL_FORMAT,
        "ImageType",
        "SOPClassUID",
        "SOPInstanceUID",
        "SeriesInstanceUID",
        "SeriesNumber",
        "SeriesDescription",
        "FrameOfReferenceUID",
        "ImagePositionPatient",
        "ImageOrientationPatient",
        "PixelSpacing",
        "NumberOfFrames",
        "SharedFunctionalGroupsSequence",
        "PerFrameFunctionalGroupsSequence",
        "PixelData",
    )
]


@dataclass(frozen=True)
class Series:
    uid: str
    number: str
    description: str
    images: list[FileDataset]

    def __str__(self) -> str:
        return f"number {self.number or '?'} '{self.description}' ({len(self.images)} files)"


def find_series(path: Path) -> list[Series]:
    """The series of slices under `path`. Scouts, screenshots, reports and masks are left out."""
    found: dict[str, Series] = {}
    for file in files_under(path):
        if not first_bytes(file):
            if has_suffix(file, ".dcm", ".ima"):
                raise damaged(A_FILE)
            continue
        with parsing_dicom(A_FILE):
            image = pydicom.dcmread(file, defer_size=1024, force=True, specific_tags=_TAGS)
            if _is_slice(image):
                uid = str(image.SeriesInstanceUID)
                if uid not in found:
                    number = image.get("SeriesNumber")
                    description = str(image.get("SeriesDescription") or "")
                    found[uid] = Series(uid, "" if number is None else str(number), description, [])
                found[uid].images.append(image)
    return sorted(
        found.values(), key=lambda series: (len(series.number), series.number, series.uid)
    )


def _is_slice(image: FileDataset) -> bool:
    kind = image.file_meta.get("MediaStorageSOPClassUID") or image.SOPClassUID
    if not kind.startswith("1.") or "1.2.840.10008.5.1.4.1.1.".startswith(kind):
        raise EOFError
    if "Image Storage" not in kind.name or "LOCALIZER" in (image.get("ImageType") or ()):
        return False
    if "PixelData" not in image:  # and so it is not even sure which series the file belongs to
        raise EOFError
    return "ImagePositionPatient" in image or "PerFrameFunctionalGroupsSequence" in image


def choose_series(found: list[Series], wanted: str | None, referred_to: Set[str]) -> Series:
    """The series that the config names; or else the only one, or the one that the mask names."""
    if not found:
        raise UnusableFile(
            "The scan holds no DICOM slices with a position in the patient.",
            "Point `image:` at a folder with a DICOM series, or at a NIfTI, NRRD or MetaImage "
            "file. Unpack archives first.",
        )
    chosen = found
    if wanted is not None:
        name = str(wanted).strip().casefold()
        chosen = [one for one in found if name in (one.uid, one.number, one.description.casefold())]
        if not chosen:
            raise UnusableFile(
                f"The scan has no series '{wanted}', only {some(found, 15)}.",
                "Set `series:` to the description, number or UID of one of them.",
            )
    chosen = [one for one in chosen if one.uid in referred_to] or chosen
    if len(chosen) > 1:
        raise UnusableFile(
            f"The scan holds {len(chosen)} series: {some(chosen, 15)}.",
            "Name one with `series:` (description, number or UID), or give each its own folder.",
        )
    return chosen[0]
