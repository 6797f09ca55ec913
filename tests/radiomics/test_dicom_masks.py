"""RTSTRUCT and DICOM SEG, against published masks, matplotlib's polygons and highdicom's files."""

import numpy as np
import pytest
import SimpleITK as sitk
from matplotlib.path import Path as Polygon
from shared_data import DATA, needs_shared
from synthetic_scans import (
    SHAPE,
    as_image,
    block,
    noise,
    rectangle,
    rtstruct,
    save,
    segmentation,
    slices_of,
    write,
    write_series,
)

from msiscreen.radiomics.case import read_case, read_mask, read_scan
from msiscreen.study.errors import UnusableFile

IMAGE = as_image(noise())
BLOCK = [rectangle(z) for z in (2, 3, 4)]


@pytest.fixture
def read(tmp_path):
    write_series(slices_of(IMAGE), tmp_path / "scan")
    scan = read_scan(tmp_path / "scan")
    return lambda mask, **choice: read_mask(save(mask, tmp_path / "m.dcm"), scan, **choice).voxels


@needs_shared
@pytest.mark.parametrize(
    ("image", "mask", "published"),
    [
        (
            "ibsi/ct_phantom/dicom",
            "ibsi/ct_phantom/DCM_RS_00060.dcm",
            "ibsi/ct_phantom/mask.nii.gz",
        ),
        ("ibsi/ct_phantom/phantom.nii.gz", "ibsi/ct_phantom", "ibsi/ct_phantom/mask.nii.gz"),
        ("sarcoma_mri", "sarcoma_mri", "sarcoma_mri/MR_T1_mask.nii.gz"),
        ("liver_ct_seg/dicom", "liver_ct_seg/liver.dcm", "liver_ct_seg/liver_seg.nrrd"),
    ],
)
def test_a_public_mask_equals_its_published_label_image(image, mask, published):
    root = DATA / "radiology"
    expected = sitk.GetArrayFromImage(sitk.ReadImage(str(root / published)))
    np.testing.assert_array_equal(read_case(root / image, root / mask)[1].voxels, expected)


@pytest.mark.parametrize("seed", range(5))
def test_a_contour_is_filled_by_voxel_centre(read, seed):
    rng = np.random.default_rng(seed)
    angles = np.sort(rng.uniform(0, 2 * np.pi, 30))
    corners = (11, 9) + rng.uniform(2, 9, (30, 1)) * np.c_[np.cos(angles), np.sin(angles)]
    centres = np.indices(SHAPE[1:])[::-1].reshape(2, -1).T
    expected = np.zeros(SHAPE)
    expected[3] = Polygon(corners).contains_points(centres).reshape(SHAPE[1:])
    found = read(rtstruct(IMAGE, {"GTV": [[(x, y, 3) for x, y in corners]]}))
    np.testing.assert_array_equal(found, expected)


def test_an_inner_contour_is_a_hole_and_a_repeated_one_is_not(read):
    expected = block()
    expected[3, 6:8, 9:11] = 0
    polygons = [*BLOCK, rectangle(3, (8.5, 10.5), (5.5, 7.5)), rectangle(2)]
    np.testing.assert_array_equal(read(rtstruct(IMAGE, {"GTV": polygons})), expected)


def test_slices_that_were_not_outlined_stay_empty(read):
    found = read(rtstruct(IMAGE, {"GTV": [rectangle(1), rectangle(4)]}))
    assert np.flatnonzero(found.any(axis=(1, 2))).tolist() == [1, 4]


@pytest.mark.parametrize(
    "polygons",
    [
        [rectangle(z) for z in (2.25, 3.75)],
        [rectangle(z) for z in np.arange(1.7, 4.5, 0.2)],
        [[(x, y, z) for x, z, y in rectangle(y, y=(1.5, 4.5))] for y in (4.5, 6.5, 8.5, 10.5)],
    ],
    ids=["thicker", "thinner", "coronal"],
)
def test_contours_from_another_series_fill_their_slabs(read, polygons):
    np.testing.assert_array_equal(read(rtstruct(IMAGE, {"GTV": polygons}, series=2)), block())


def test_contours_of_a_ball_in_oblique_planes_give_the_ball(read):
    centre, radius = np.array(IMAGE.TransformIndexToPhysicalPoint((11, 9, 3))), 7
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    circles = [
        [(r * np.cos(angle), r * np.sin(angle), z) for angle in angles]
        for z in np.arange(-6.5, 7)
        for r in [np.sqrt(radius**2 - z**2)]
    ]
    upright = as_image(noise(), (1, 1, 1), centre, np.eye(3).ravel())
    found = read(rtstruct(upright, {"GTV": circles}, series=2))
    points = sitk.PhysicalPointSource(
        sitk.sitkVectorFloat64,
        SHAPE[::-1],
        IMAGE.GetOrigin(),
        IMAGE.GetSpacing(),
        IMAGE.GetDirection(),
    )
    distance = np.linalg.norm(sitk.GetArrayFromImage(points) - centre, axis=-1)
    assert found[distance < radius - 0.7].all()
    assert not found[distance > radius + 0.7].any()


def test_one_of_several_regions_must_be_named(read):
    mask = rtstruct(IMAGE, {"Body": [rectangle(0)], "GTV": BLOCK, "Marker": [[(1, 1, 1)]]})
    np.testing.assert_array_equal(read(mask, region="gtv"), block())
    np.testing.assert_array_equal(read(mask, label=2), block())
    with pytest.raises(UnusableFile, match=r"2 regions.*Body.*GTV"):
        read(mask)
    with pytest.raises(UnusableFile, match="Did you mean 'GTV'"):
        read(mask, region="GTV1")


@pytest.mark.parametrize("kind", ["BINARY", "FRACTIONAL", "LABELMAP"])
def test_a_segment_is_read_with_its_gaps_on_dicom_and_nifti_scans(tmp_path, read, kind):
    tumour, other = block(), np.zeros(SHAPE, np.uint8)
    tumour[3], tumour[2, 4, 6], other[0, :3] = 0, 0, 1
    mask = segmentation(slices_of(IMAGE), {"Other": other, "Tumour": tumour}, kind)
    np.testing.assert_array_equal(read(mask, region="Tumour"), tumour)
    _, found = read_case(write(IMAGE, tmp_path / "a.nii"), tmp_path / "m.dcm", label=2)
    np.testing.assert_array_equal(found.voxels, tumour)


def test_a_fractional_segment_is_cut_at_a_half(read):
    mask = segmentation(slices_of(IMAGE), {"Tumour": np.where(block(), 0.6, 0.4)}, "FRACTIONAL")
    np.testing.assert_array_equal(read(mask), block())


MAKERS = [
    lambda series=1, frame="1.2.3.4": rtstruct(IMAGE, {"GTV": BLOCK}, series, frame),
    lambda series=1, frame="1.2.3.4": segmentation(
        slices_of(IMAGE, series, FrameOfReferenceUID=frame), {"GTV": block()}
    ),
]
both_kinds = pytest.mark.parametrize("make", MAKERS, ids=["rtstruct", "seg"])


@both_kinds
def test_a_mask_in_the_scans_folder_picks_its_series(tmp_path, make):
    for number in (1, 2):
        write_series(slices_of(as_image(noise() + number), number), tmp_path / str(number))
    save(make(series=2), tmp_path / "second")
    np.testing.assert_array_equal(read_case(tmp_path, tmp_path)[0].voxels, noise() + 2)
    scan, shared = read_case(tmp_path, tmp_path, series="1")
    np.testing.assert_array_equal(scan.voxels, noise() + 1)
    np.testing.assert_array_equal(shared.voxels, block())
    save(rtstruct(IMAGE, {"GTV": BLOCK[:1]}, series=1), tmp_path / "first")
    assert read_case(tmp_path, tmp_path, series="1")[1].voxels.sum() == block()[2].sum()


@both_kinds
def test_a_mask_of_another_frame_of_reference_is_never_measured(read, make):
    with pytest.raises(UnusableFile, match="another frame of reference"):
        read(make(frame="1.2.3.9"))


def test_contours_outside_the_scan_are_never_measured(read):
    with pytest.raises(UnusableFile, match="wholly outside"):
        read(rtstruct(IMAGE, {"GTV": [rectangle(40)]}))


@both_kinds
@pytest.mark.parametrize("undefined_lengths", [False, True])
def test_a_mask_cut_anywhere_is_a_problem(tmp_path, make, undefined_lengths):
    scan, mask = read_scan(write(IMAGE, tmp_path / "a.nii")), make()
    for element in mask.iterall():
        element.is_undefined_length = undefined_lengths and element.VR == "SQ"
    path = save(mask, tmp_path / "m.dcm")
    content = path.read_bytes()
    for length in range(0, len(content) - 1, 23):
        path.write_bytes(content[:length])
        with pytest.raises(UnusableFile, match="damaged"):
            read_mask(path, scan)
