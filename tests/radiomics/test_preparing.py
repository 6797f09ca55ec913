import json

import numpy as np
import pytest

from msiscreen.demo import scans
from msiscreen.pipeline.settings import resolve_settings
from msiscreen.radiomics.feature_names import column_names
from msiscreen.radiomics.preparing import prepare_scans
from msiscreen.study.config.radiomics import RadiomicsSource


def settings(**given):
    source = RadiomicsSource(kind="radiomics", manifest="scans.csv", **{"modality": "ct", **given})
    return json.loads(json.dumps(resolve_settings("venous", source), sort_keys=True))


@pytest.fixture
def case(tmp_path):
    rng = np.random.default_rng(0)
    mask = scans.draw_mask(rng)
    volumes = {"image": scans.draw_scan("ct", mask, 0, 1, rng), "mask": mask}
    for name, voxels in {
        **volumes,
        "second_mask": scans.second_reading(mask, rng),
        "empty": mask & False,
    }.items():
        scans.write_volume(voxels, tmp_path / f"{name}.nii.gz")
    return {name: tmp_path / f"{name}.nii.gz" for name in volumes}


@pytest.mark.parametrize("how", ["second_mask", "second_image", "perturb"])
def test_a_second_reading_is_near_the_first_but_not_the_same(case, tmp_path, how):
    if how != "perturb":
        case["second_mask"] = tmp_path / "second_mask.nii.gz"
    if how == "second_image":
        case["second_image"] = case["image"]
    own = settings(perturb=how == "perturb")
    (record,) = prepare_scans([case], own, tmp_path)
    first, second = (np.load(tmp_path / record[key]) for key in ("row", "second_row"))
    volume = column_names(json.loads(own["parameters"])).index("original_shape_VoxelVolume")
    assert len(first) == len(second) == 1037
    assert 0 < abs(second[volume] / first[volume] - 1) < 0.4


def test_a_faulty_second_mask_is_a_problem_that_leaves_the_patient_in(case, tmp_path):
    (record,) = prepare_scans(
        [{**case, "second_mask": tmp_path / "empty.nii.gz"}], settings(), tmp_path
    )
    assert ("row" in record, "problem" in record) == (True, False)
    assert record["others"][0]["role"] == "second_mask"


@pytest.mark.parametrize("role", ["image", "mask"])
def test_the_file_at_fault_is_the_one_named(case, tmp_path, role):
    case[role].write_bytes(case[role].read_bytes()[:200])
    (record,) = prepare_scans([case], settings(), tmp_path)
    assert (record["role"], "row" in record) == (role, False)


def test_a_scan_with_no_mask_and_two_scans_in_one_source_are_problems(case, tmp_path):
    assert (
        "no mask" in prepare_scans([{"image": case["image"]}], settings(), tmp_path)[0]["problem"]
    )
    assert all(
        "2 scans" in one["problem"] for one in prepare_scans([case, case], settings(), tmp_path)
    )


def test_a_parameter_files_label_is_used_unless_the_source_names_one(tmp_path):
    (tmp_path / "params.yaml").write_text("setting: {label: 3}\nimageType: {Original: {}}\n")
    assert settings(params=str(tmp_path / "params.yaml"))["label"] == 3
    assert settings(params=str(tmp_path / "params.yaml"), label=2)["label"] == 2
