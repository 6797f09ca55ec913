"""Label images: the choice of a label, and the move to the scan's grid."""

import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation
from synthetic_scans import SHAPE, as_image, block, noise, write

from msiscreen.radiomics.case import read_case
from msiscreen.study.errors import UnusableFile


@pytest.fixture
def read(tmp_path):
    def read(mask, scan=None, **choice):
        scan = write(as_image(noise() if scan is None else scan), tmp_path / "scan.nrrd")
        image, found = read_case(scan, write(mask, tmp_path / "mask.nrrd"), **choice)
        assert (found.spacing, found.origin) == (image.spacing, image.origin)
        assert found.voxels.dtype == np.uint8
        return found.voxels

    return read


def shifted(voxels, *index):
    return as_image(voxels, origin=as_image(voxels).TransformContinuousIndexToPhysicalPoint(index))


@pytest.mark.parametrize(
    "voxels",
    [
        block(),
        block() * 255,
        block() * np.int16(-256),
        block() * np.float32(0.99999),
        np.where(block(), 2.0, np.nan),
    ],
)
def test_the_only_label_is_the_mask(read, voxels):
    np.testing.assert_array_equal(read(as_image(voxels)), block())


def test_one_of_several_labels_must_be_named(read):
    voxels = block() * 3
    voxels[0, 0, 0] = 7
    np.testing.assert_array_equal(read(as_image(voxels), label=3), block())
    with pytest.raises(UnusableFile, match="2 regions: label 3, label 7"):
        read(as_image(voxels))
    with pytest.raises(UnusableFile, match="no label 1, only label 3, label 7"):
        read(as_image(voxels), label=1)


def test_a_slicer_segment_is_chosen_by_name_from_its_layer(read):
    mask = as_image(np.stack([np.ones(SHAPE, np.uint8), block() * 2], axis=-1))
    for index, name in enumerate(["Colon", "Tumour"]):
        for key, value in {"Name": name, "Layer": index, "LabelValue": index + 1}.items():
            mask.SetMetaData(f"Segment{index}_{key}", str(value))
    np.testing.assert_array_equal(read(mask, region="tumour"), block())


def test_a_grid_that_differs_by_rounding_or_orientation_changes_no_voxel(read):
    np.testing.assert_array_equal(read(shifted(block(), 1e-3, -1e-3, 1e-3)), block())
    np.testing.assert_array_equal(read(sitk.DICOMOrient(as_image(block()), "SAL")), block())
    np.testing.assert_array_equal(read(as_image(block())[5:, 3:, 1:]), block())


@pytest.mark.parametrize("seed", range(10))
def test_a_mask_on_another_grid_is_resampled_as_simpleitk_would(read, seed):
    rng, scan = np.random.default_rng(seed), as_image(noise())
    mask = as_image(
        (rng.random((5, 6, 7)) < 0.7).astype(np.uint8),
        rng.uniform(0.5, 0.9, 3),
        scan.TransformIndexToPhysicalPoint((11, 9, 3)),
        Rotation.random(rng=rng).as_matrix().ravel(),
    )
    expected = sitk.Resample(mask, scan, sitk.Transform(), sitk.sitkNearestNeighbor)
    np.testing.assert_array_equal(read(mask), sitk.GetArrayFromImage(expected))


def test_a_mask_that_grazes_the_edge_keeps_the_part_inside(read):
    voxels = block()
    voxels[3, 5, -1] = 1
    np.testing.assert_array_equal(read(shifted(voxels, 1, 0, 0)), np.roll(block(), 1, axis=2))


@pytest.mark.parametrize(
    ("mask", "problem"),
    [
        (as_image(block() * 0), "empty"),
        (as_image(block() * 0.6), "fractional"),
        (as_image(np.arange(np.prod(SHAPE)).reshape(SHAPE)), "swapped"),
        (shifted(block(), 0, 0, 30), "wholly outside"),
        (shifted(block(), 0, 0, 3), "33% of the mask lies outside"),
        (sitk.GetImageFromArray(block()), "no position"),
        (as_image(block(), spacing=(0.01, 0.01, 0.01)), "too small"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mask_that_outlines_nothing_for_sure_is_a_problem(read, mask, problem):
    with pytest.raises(UnusableFile, match=problem):
        read(mask)


def test_a_missing_value_inside_the_mask_is_a_problem(read):
    scan = noise("float32")
    scan[3, 5, 8] = np.nan
    with pytest.raises(UnusableFile, match="NaN"):
        read(as_image(block()), scan)


def test_a_folder_serves_as_the_mask_if_it_holds_one_label_image(tmp_path):
    scan, folder = write(as_image(noise()), tmp_path / "scan.nii"), tmp_path / "masks"
    folder.mkdir()
    write(as_image(block()), folder / "a.hdr")
    np.testing.assert_array_equal(read_case(scan, folder)[1].voxels, block())
    write(as_image(block()), folder / "b.nrrd")
    with pytest.raises(UnusableFile, match="2 image files"):
        read_case(scan, folder)
