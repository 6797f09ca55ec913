"""Finds the RTSTRUCT and SEG files among others, and gathers their regions."""

from pathlib import Path

from pydicom.uid import RTStructureSetStorage, SegmentationStorage

from msiscreen.radiomics.dicom import first_bytes, parsing_dicom, read_whole
from msiscreen.radiomics.regions import Region
from msiscreen.radiomics.rtstruct import contour_regions
from msiscreen.radiomics.segmentation import segment_regions

_LABEL_MAP_STORAGE = "1.2.840.10008.5.1.4.1.1.66.7"
_READERS = {
    RTStructureSetStorage: contour_regions,
    SegmentationStorage: segment_regions,
    _LABEL_MAP_STORAGE: segment_regions,
}


def dicom_regions(files: list[Path]) -> list[Region] | None:
    """The regions of all the DICOM masks in `files`, or None if there is no such file."""
    found: list[list[Region]] = []
    for file in files:
        start = first_bytes(file)
        # A look at the bytes spares parsing each slice, where the mask is in the scan's folder.
        if any(uid.encode() in start for uid in _READERS):
            with parsing_dicom("The mask"):
                dataset = read_whole(file)
                kind = dataset.file_meta.get("MediaStorageSOPClassUID") or dataset.SOPClassUID
                if kind in _READERS:
                    found.append(_READERS[kind](dataset))
    return [region for regions in found for region in regions] if found else None
