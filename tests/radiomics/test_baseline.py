"""The native engine against the feature values that PyRadiomics publishes."""

import ast
import csv

import pytest
from feature_cases import disagreements, settings_with
from shared_data import DATA, needs_shared

from msiscreen.radiomics.case import read_case
from msiscreen.radiomics.extract import measure

FOLDER = DATA / "radiology" / "pyradiomics"


@needs_shared
@pytest.mark.parametrize("scan", ["brain1", "breast1"])
@pytest.mark.parametrize(
    "family", ["shape", "firstorder", "glcm", "gldm", "glrlm", "glszm", "ngtdm"]
)
def test_every_baseline_value_is_met(scan, family):
    with (FOLDER / "baseline" / f"baseline_{family}.csv").open() as file:
        names, *columns = zip(*csv.reader(file), strict=True)
    variants = [dict(zip(names, column, strict=True)) for column in columns]
    variants = [v for v in variants if v["diagnostics_Configuration_TestCase"] == scan]
    assert variants
    case = read_case(FOLDER / f"{scan}_image.nrrd", FOLDER / f"{scan}_label.nrrd")
    for variant in variants:
        published = {k: float(value) for k, value in variant.items() if k.startswith("original_")}
        setting = ast.literal_eval(variant["diagnostics_Configuration_Settings"])
        features = {family: [name.rpartition("_")[2] for name in published]}
        ours = measure(*case, settings_with(features=features, **setting), "native")
        missed = disagreements(ours, published)
        if scan == "brain1" and family == "shape":
            # PyRadiomics 3.0.1 misses these itself; test_engines_agree holds us to its values.
            for name in ("MeshVolume", "SurfaceArea", "SurfaceVolumeRatio", "Sphericity"):
                key = f"original_shape_{name}"
                assert ours[key] == pytest.approx(published[key], rel=1e-3)
                missed.pop(key, None)
        assert missed == {}, variant["featureName"]
