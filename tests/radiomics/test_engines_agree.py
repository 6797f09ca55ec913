"""The native engine gives PyRadiomics' values, to 1e-6 relative."""

import numpy as np
import pytest
from feature_cases import (
    KINDS,
    disagreements,
    needs_pyradiomics,
    random_case,
    settings_with,
    volume,
)
from shared_data import DATA, needs_shared

from msiscreen.radiomics.case import read_case
from msiscreen.radiomics.extract import measure
from msiscreen.radiomics.native import glcm
from msiscreen.radiomics.settings import resolve_settings

pytestmark = needs_pyradiomics

TYPES = ("int16", "float32", "float64", "uint8")
FINE = {"resampledPixelSpacing": [0.9, 1.1, 1.7]}
CURVES = dict.fromkeys(["Square", "SquareRoot", "Logarithm", "Exponential", "Gradient"])
EDGE_AWARE = {"LoG": {"sigma": [1, 2.5]}, "Gradient": {"gradientUseSpacing": False}, "Square": {}}
SETTINGS = {
    "defaults": {},
    "bin count": {"binCount": 16, "images": {"Original": {}, "LoG": {"sigma": [1.0]}}},
    "narrow bins": {"binWidth": 3.3, "voxelArrayShift": 1000},
    "outliers": {"normalize": True, "normalizeScale": 50, "removeOutliers": 1.5, "binWidth": 7},
    "spline": FINE,
    "nearest": FINE | {"interpolator": 1},
    "sinc": {"resampledPixelSpacing": [2, 2, 2], "interpolator": "sitkLanczosWindowedSinc"},
    "no interpolator": FINE | {"interpolator": None},
    "in plane": {"resampledPixelSpacing": [1.2, 1.2, 0], "padDistance": 2, "images": EDGE_AWARE},
    "uncropped": {"images": EDGE_AWARE},
    "cropped": {"preCrop": True, "padDistance": 1, "images": EDGE_AWARE},
    "curves": {"images": CURVES},
    "range": {"resegmentRange": [110, 20]},
    "relative range": {"resegmentRange": [0.3], "resegmentMode": "relative"},
    "sigma range": {"resegmentRange": [-1, 1], "resegmentMode": "sigma", "resegmentShape": True},
    "slices": {"force2D": True, "images": {"Wavelet": {}}},
    "columns": {"force2D": True, "force2Ddimension": 2, "images": {"Wavelet": {"level": 2}}},
    "deep wavelet": {"images": {"Wavelet": {"wavelet": "db4", "start_level": 1, "binWidth": 10}}},
    "distances": {"distances": [1, 3], "gldm_a": 2},
    "euclidean": {"weightingNorm": "euclidean"},
    "manhattan": {"weightingNorm": "manhattan", "distances": [2]},
    "infinity": {"weightingNorm": "infinity"},
    "subset": {
        "features": {
            "glcm": ["MCC", "SumVariance", "Contrast"],
            "shape": ["Compactness1", "Compactness2", "SphericalDisproportion"],
            "firstorder": ["StandardDeviation"],
        }
    },
}


def differences(case, settings):
    return disagreements(*(measure(*case, settings, e) for e in ("native", "pyradiomics")))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("modality", "seed", "dtype"), [("ct", 0, "int16"), ("ct", 2, "float32"), ("mri", 1, "uint16")]
)
def test_the_papers_settings_agree_on_random_volumes(kind, modality, seed, dtype):
    settings = resolve_settings(modality, None, "native")
    assert differences(random_case(kind, seed, dtype), settings) == {}


@pytest.mark.parametrize("name", SETTINGS)
def test_each_setting_agrees_on_each_voxel_type(name):
    settings = settings_with(**SETTINGS[name])
    for seed, kind in enumerate(("oblique", "border", "scattered", "anisotropic")):
        assert differences(random_case(kind, seed, TYPES[seed]), settings) == {}, kind


def test_tiny_regions_agree_where_rounding_decides_which_directions_count():
    settings = settings_with({"Wavelet": {}}, {"glcm": ["Imc2", "MCC"], "glrlm": None})
    for seed in range(25):
        assert differences(random_case("few_voxels", seed), settings) == {}, seed


def test_voxels_that_touch_no_other_agree():
    image, _ = random_case("anisotropic", 0)
    mask = np.zeros(image.voxels.shape, np.uint8)
    for place in [(1, 2, 3), (2, 5, 7), (4, 9, 4), (4, 9, 8)]:
        mask[place] = 1
        if mask.sum() > 1:
            assert differences((volume(image.voxels), volume(mask)), settings_with()) == {}


def test_every_case_of_the_marching_cube_agrees():
    rng = np.random.default_rng(0)
    mask = (rng.random((16, 17, 18)) < 0.5).astype(np.uint8)
    cubes = np.lib.stride_tricks.sliding_window_view(mask, (2, 2, 2)).reshape(-1, 8)
    assert len(np.unique(cubes, axis=0)) == 256
    case = [volume(mask, (0.6, 1.3, 2.1))] * 2
    assert differences(case, settings_with(features={"shape": None})) == {}


@pytest.mark.parametrize("spacing", [(1.0, 1.0, 3.0), (0.8, 0.8, 2.5), (0.5, 0.5, 1.0)])
@pytest.mark.parametrize("interpolator", ["sitkLinear", "sitkBSpline"])
def test_a_region_far_from_the_edges_is_resampled_as_the_whole_image_is(spacing, interpolator):
    voxels = np.random.default_rng(0).integers(-100, 200, (12, 60, 200), np.int16)
    mask = np.zeros(voxels.shape, np.uint8)
    mask[5:8, 40:47, 100:109] = 1
    images = {"Original": {}, "LoG": {"sigma": [2.0]}}
    settings = settings_with(images, resampledPixelSpacing=[1, 1, 1], interpolator=interpolator)
    assert differences((volume(voxels, spacing), volume(mask, spacing)), settings) == {}


@pytest.mark.parametrize("norm", [None, "euclidean"])
def test_matrices_too_large_to_hold_at_once_agree(monkeypatch, norm):
    monkeypatch.setattr(glcm, "MOST_CELLS", 200)
    assert differences(random_case("oblique", 0), settings_with(weightingNorm=norm)) == {}


@needs_shared
@pytest.mark.parametrize(
    ("modality", "image", "mask"),
    [
        ("mri", "pyradiomics/brain1_image.nrrd", "pyradiomics/brain1_label.nrrd"),
        ("mri", "pyradiomics/breast1_image.nrrd", "pyradiomics/breast1_label.nrrd"),
        ("mri", "sarcoma_mri/dicom", "sarcoma_mri/MR_T1_mask.nii.gz"),
        ("ct", "liver_ct_seg/dicom", "liver_ct_seg/liver_seg.nrrd"),
        ("ct", "ibsi/digital_phantom/phantom.nii.gz", "ibsi/digital_phantom/mask.nii.gz"),
        ("ct", "ibsi/ct_phantom/phantom.nii.gz", "ibsi/ct_phantom/mask.nii.gz"),
    ],
)
def test_the_papers_settings_agree_on_the_public_scans(modality, image, mask):
    case = read_case(DATA / "radiology" / image, DATA / "radiology" / mask)
    assert differences(case, resolve_settings(modality, None, "native")) == {}


@needs_shared
def test_the_mesh_values_that_miss_the_baseline_are_those_of_pyradiomics():
    folder = DATA / "radiology" / "pyradiomics"
    case = read_case(folder / "brain1_image.nrrd", folder / "brain1_label.nrrd")
    assert differences(case, settings_with(features={"shape": None})) == {}
