"""Reads a NIfTI, NRRD or MetaImage file to the same voxels and geometry as SimpleITK does."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msiscreen.radiomics.faults import check_size, damaged, in_colour, parsing
from msiscreen.radiomics.files import METAIMAGE, NIFTI, NRRD, has_suffix
from msiscreen.radiomics.headers import Header, read_header
from msiscreen.radiomics.itk_reader import itk_reader
from msiscreen.radiomics.native.itk import sitk
from msiscreen.radiomics.stored_voxels import read_voxels
from msiscreen.radiomics.volume import Volume
from msiscreen.study.errors import UnusableFile

# nifti1.h's codes for the real types
_NIFTI_TYPES = {
    **{2: "u1", 512: "u2", 768: "u4", 1280: "u8"},
    **{256: "i1", 4: "i2", 8: "i4", 1024: "i8"},
    **{16: "f4", 64: "f8"},
}


def is_image_file(path: Path) -> bool:
    return has_suffix(path, *NIFTI, *NRRD, *METAIMAGE) and not path.is_dir()


def read_image_file(path: Path, what: str) -> Volume:
    """One volume with one value a voxel. `what` names the file in a problem."""
    layers, _ = read_layers(path, what)
    if len(layers) > 1:
        raise in_colour(what)
    return layers[0]


def read_layers(path: Path, what: str) -> tuple[list[Volume], dict[str, str]]:
    """The volume, or the layers of a segmentation from 3D Slicer, and the header's fields."""
    with parsing(what):
        header = read_header(path, what)
    with itk_reader(header.content, header.suffix, what) as reader:
        size, layers = reader.GetSize(), reader.GetNumberOfComponents()
        if math.prod(size[3:]) > 1:
            raise UnusableFile(
                f"{what} holds {math.prod(size[3:])} volumes (it is {len(size)}-D).",
                "Save each phase, time point or b-value as a 3-D file of its own.",
            )
        dtype = sitk.GetArrayViewFromImage(sitk.Image([1, 1], reader.GetPixelID())).dtype
        if dtype.kind == "c" or (layers > 1 and "Segment0_Name" not in header.fields):
            raise in_colour(what)
        check_size((*size, layers), what)
        shape = (*size, 1)[2::-1]
        if header.suffix in (".nii", ".hdr"):
            stored = np.dtype(_NIFTI_TYPES[int(reader.GetMetaData("datatype"))])
            voxels = read_voxels(header.storage, stored, math.prod(size)).reshape(shape)
            voxels = _nifti_values(voxels, header, dtype)
        else:
            voxels = read_voxels(header.storage, dtype, math.prod(size) * layers)
        direction = np.eye(3)
        given = np.reshape(reader.GetDirection(), (len(size), -1))[:3, :3]
        direction[: len(given), : len(given)] = given
        spacing, origin = (*reader.GetSpacing(), 1.0)[:3], (*reader.GetOrigin(), 0.0)[:3]
    # ITK's reader turns a negative spacing into a flipped axis.
    direction *= np.sign(spacing)
    spacing = tuple(abs(step) for step in spacing)
    finite = np.isfinite([*spacing, *origin, *direction.flat]).all()
    if not finite or abs(np.linalg.det(direction)) < 1e-3 or not voxels.size:
        raise damaged(what)
    voxels = voxels.reshape(*shape, layers)
    geometry = spacing, origin, tuple(direction.ravel().tolist())
    return [Volume(voxels[..., layer], *geometry) for layer in range(layers)], header.fields


def _nifti_values(stored: NDArray[Any], header: Header, dtype: np.dtype[Any]) -> NDArray[Any]:
    """As in ITK: a value that is not finite becomes 0, and scaling is done in double precision."""
    scaled = (header.slope, header.intercept) != (1, 0)
    voxels = stored if stored.dtype == dtype else np.empty(stored.shape, dtype)
    for z, plane in enumerate(stored):  # by slice, to need no second volume in memory
        if stored.dtype.kind == "f" and not (finite := np.isfinite(plane)).all():
            plane[~finite] = 0
        if scaled:
            voxels[z] = plane.astype(dtype).astype(np.float64) * header.slope + header.intercept
        elif voxels is not stored:
            voxels[z] = plane
    return voxels
