"""The picture of a mask over its scan."""

import cv2
import numpy as np
import pytest
import SimpleITK as sitk

from msiscreen.radiomics.overlay import OUTLINE, SIDE, draw_overlay
from msiscreen.radiomics.volume import Volume


def picture_of(voxels, mask, spacing, orientation="LPS"):
    volumes = []
    for array in (voxels, mask):
        image = sitk.GetImageFromArray(array)
        image.SetSpacing(spacing)
        image = sitk.DICOMOrient(image, orientation)
        geometry = image.GetSpacing(), image.GetOrigin(), image.GetDirection()
        volumes.append(Volume(sitk.GetArrayFromImage(image), *geometry))
    return cv2.imdecode(np.frombuffer(draw_overlay(*volumes), np.uint8), cv2.IMREAD_COLOR)


def outline_box(picture):
    points = np.argwhere((picture == OUTLINE).all(axis=-1))
    return [*points.min(axis=0), *points.max(axis=0)]


@pytest.mark.parametrize("orientation", ["LPS", "RAS", "PIL", "SRA"])
def test_the_largest_axial_slice_is_shown_front_up_however_it_is_stored(orientation):
    mask = np.zeros((8, 32, 32), np.uint8)
    mask[5, 4:12, 20:28] = mask[2, 20:22, 2:4] = 1  # the larger part is in front, on the left
    picture = picture_of(mask * np.int16(300), mask, (1, 1, 1), orientation)
    assert outline_box(picture) == [32, 160, 95, 223]
    assert (picture[64, 192].tolist(), picture[200, 30].tolist()) == ([248] * 3, [0] * 3)


def test_a_sagittal_scan_is_shown_head_up_and_to_scale():
    mask = np.zeros((32, 32, 4), np.uint8)
    mask[24:, :8, 1] = 1  # towards the head, in front
    picture = picture_of(np.zeros(mask.shape), mask, (5, 0.5, 1))
    assert picture.shape == (SIDE, SIDE // 2, 3)
    assert outline_box(picture) == [0, 0, 63, 31]
