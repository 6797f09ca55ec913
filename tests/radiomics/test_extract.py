"""A case gives a full row of features, or the same problem from both engines."""

import math
from dataclasses import replace

import numpy as np
import pytest
from feature_cases import needs_pyradiomics, random_case, settings_with, volume

from msiscreen.radiomics.extract import extract_features
from msiscreen.radiomics.settings import resolve_settings
from msiscreen.study.errors import UnusableFile

CT, MRI = (resolve_settings(modality, None, "native") for modality in ("ct", "mri"))
ENGINES = ["native", pytest.param("pyradiomics", marks=needs_pyradiomics)]
NOISE = np.random.default_rng(0).normal(50, 40, (10, 20, 20))
BLOCK = np.s_[3:7, 5:12, 5:12]


def case(voxels=NOISE, region=BLOCK):
    mask = np.zeros(voxels.shape, np.uint8)
    mask[region] = 1
    return volume(voxels), volume(mask)


def with_nan(place):
    voxels = NOISE.copy()
    voxels[place] = np.nan
    return case(voxels)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("faulty", "settings", "problem"),
    [
        (case(region=np.s_[4, 5:8, 5:8]), CT, "too few voxels: 9,"),
        (case(), settings_with(resampledPixelSpacing=[5, 5, 5]), "too few voxels after"),
        (case(), settings_with(resegmentRange=[5000]), "after preprocessing: 0,"),
        (case(), settings_with(minimumROISize=196), "196, where 197"),
        (case(region=np.s_[4, 5, 2:18]), CT, "along 1 of"),
        (case(), settings_with(distances=[7]), "too narrow"),
        (case(region=np.s_[:]), CT, "whole image"),
        (case(np.full(NOISE.shape, 7, np.int16)), MRI, "has the value 7"),
        (case(NOISE / 1000 + 1), CT, "one grey level"),
        (case(NOISE * 1000), CT, r"\d,\d{3} grey levels"),
        (with_nan((4, 8, 8)), CT, "NaN or infinite voxels in the region"),
        (with_nan((4, 8, 14)), CT, "filtering would spread"),
        (with_nan((0, 19, 19)), MRI, "normalising"),
    ],
)
def test_a_case_that_cannot_be_measured_is_refused(faulty, settings, problem, engine):
    with pytest.raises(UnusableFile, match=problem):
        extract_features(*faulty, settings, engine)


@pytest.mark.parametrize("engine", ENGINES)
def test_nan_beyond_the_reach_of_the_filters_changes_nothing(engine):
    row = extract_features(*with_nan((0, 19, 19)), CT, engine)
    assert row == extract_features(*case(), CT, engine)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_scan_of_one_slice_keeps_every_column_with_log_undefined(engine):
    row = extract_features(*case(NOISE[:1], np.s_[:, 5:12, 5:12]), CT, engine)
    assert len(row) == 1037
    assert {k for k, v in row.items() if math.isnan(v)} == {k for k in row if k.startswith("log-")}


@needs_pyradiomics
@pytest.mark.parametrize("modality", ["ct", "mri"])
def test_columns_have_the_names_and_order_of_pyradiomics(modality):
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    from msiscreen.radiomics.native.itk import to_itk
    from msiscreen.radiomics.settings import PAPERS

    image, mask = case()
    theirs = RadiomicsFeatureExtractor(PAPERS[modality]).execute(
        to_itk(image.voxels, image), to_itk(mask.voxels, image)
    )
    ours = extract_features(image, mask, resolve_settings(modality, None, "native"), "native")
    assert list(ours) == [name for name in theirs if not name.startswith("diagnostics")]


@needs_pyradiomics
def test_2d_shape_is_measured_on_one_slice_and_undefined_on_several():
    settings = settings_with(features={"shape2D": ["PixelSurface"]}, force2D=True)
    one, several = (
        extract_features(*case(region=region), settings, "pyradiomics")
        for region in (np.s_[4, 5:12, 5:12], BLOCK)
    )
    assert one == {"original_shape2D_PixelSurface": 49}
    assert math.isnan(several["original_shape2D_PixelSurface"])


@pytest.mark.parametrize("engine", ENGINES)
def test_a_bright_8_bit_image_is_binned_as_its_16_bit_copy_is(engine):
    bright = (NOISE + 150).clip(0, 255)
    narrow, wide = (
        extract_features(*case(bright.astype(dtype)), settings_with(binWidth=25), engine)
        for dtype in (np.uint8, np.int16)
    )
    assert narrow == wide


@pytest.mark.parametrize("settings", [CT, MRI])
def test_the_layout_of_the_arrays_in_memory_changes_no_bit(settings):
    originals = random_case("oblique", 0)
    copies = [replace(v, voxels=np.asfortranarray(v.voxels)) for v in originals]
    for copy in copies:
        copy.voxels.flags.writeable = False
    row = extract_features(*originals, settings, "native")
    assert extract_features(*copies, settings, "native") == row
