"""Reads a scan, and a mask on the scan's grid. docs/scans.md gives the formats and the rules.

A fault in a file's content raises UnusableFile. A failing disk or memory raises as it is.
"""

from collections.abc import Set
from pathlib import Path

import numpy as np

from msiscreen.radiomics.files import has_suffix
from msiscreen.radiomics.grid import REDRAW, Scan, place
from msiscreen.radiomics.image_file import is_image_file, read_image_file
from msiscreen.radiomics.label_image import label_regions
from msiscreen.radiomics.regions import Region, matching, only
from msiscreen.radiomics.volume import Volume
from msiscreen.study.errors import UnusableFile
from msiscreen.study.folders import files_under


def read_case(
    image: Path,
    mask: Path,
    *,
    label: int | None = None,
    region: str | None = None,
    series: str | None = None,
) -> tuple[Volume, Volume]:
    """The scan as SimpleITK reads it, and its mask as 0 and 1 on the same grid."""
    regions = matching(_regions_in(mask), label, region)
    referred_to = {uid for found in regions for uid in found.series}
    scan = read_scan(image, series=series, referred_to=referred_to)
    return scan, _mask_from(regions, scan)


def read_scan(
    path: Path, *, series: str | None = None, referred_to: Set[str] = frozenset()
) -> Volume:
    """An image file, or the DICOM series that `series` names or whose UID is in `referred_to`."""
    if is_image_file(path):
        return read_image_file(path, "The scan")
    # pydicom takes longer to import than most image files take to read.
    from msiscreen.radiomics.series import choose_series, find_series
    from msiscreen.radiomics.slices import read_series

    return read_series(choose_series(find_series(path), series, referred_to))


def read_mask(
    path: Path, scan: Volume, *, label: int | None = None, region: str | None = None
) -> Volume:
    """One region of a label image, RTSTRUCT or SEG, as 0 and 1 on the scan's grid. Never empty."""
    return _mask_from(matching(_regions_in(path), label, region), scan)


def _regions_in(path: Path) -> list[Region]:
    if is_image_file(path):
        return label_regions(path)
    from msiscreen.radiomics.dicom_masks import dicom_regions

    files = files_under(path)
    if (regions := dicom_regions(files)) is not None:
        return regions
    images = [file for file in files if is_image_file(file)]
    images = [file for file in images if not has_suffix(file, ".img", ".img.gz")]
    if len(images) == 1:
        return label_regions(images[0])
    raise UnusableFile(
        f"The mask's folder holds {len(images)} image files."
        if images
        else "The mask is not a label image, an RTSTRUCT or a DICOM SEG, or is damaged.",
        "Point `mask:` at one NIfTI, NRRD, MetaImage, RTSTRUCT or DICOM SEG file.",
    )


def _mask_from(regions: list[Region], scan: Volume) -> Volume:
    if isinstance(scan, Scan):
        if scan.frame_of_reference:
            frames = ("", scan.frame_of_reference)
            regions = [region for region in regions if region.frame_of_reference in frames]
        if not regions:
            raise UnusableFile(
                "The mask was drawn on a scan with another frame of reference.", REDRAW
            )
        # A folder may hold one file for each phase, all with the same region names.
        regions = [region for region in regions if scan.series in region.series] or regions
    mask = place(only(regions).draw(scan), scan)
    if scan.voxels.dtype.kind == "f" and not np.isfinite(scan.voxels[mask.voxels.view(bool)]).all():
        raise UnusableFile(
            "The scan has voxels without a value (NaN or infinite) inside the mask.",
            "Compute the map again, or take those voxels out of the mask.",
        )
    return mask
