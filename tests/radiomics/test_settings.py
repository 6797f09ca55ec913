"""A parameter file is taken as PyRadiomics takes it, or refused with the remedy."""

import json
import subprocess
import sys

import pytest
from feature_cases import needs_pyradiomics

from msiscreen.radiomics import settings as module
from msiscreen.radiomics.feature_names import FEATURES, OPTIONAL, WITHDRAWN, column_names
from msiscreen.radiomics.parameter_file import Options
from msiscreen.radiomics.settings import resolve_settings
from msiscreen.study.errors import StudyError


@pytest.fixture
def resolve(tmp_path):
    def from_text(text, engine="native", name="params.yaml"):
        (tmp_path / name).write_text(text)
        return resolve_settings("ct", tmp_path / name, engine)

    return from_text


@pytest.mark.parametrize(("modality", "count"), [("ct", 1037), ("mri", 851)])
def test_each_modality_gives_its_papers_number_of_features(modality, count):
    assert len(set(column_names(resolve_settings(modality, None, "native")))) == count


def test_a_file_replaces_the_modality_and_takes_pyradiomics_defaults(resolve):
    settings = resolve("setting:\n  geometryTolerance: 1e-4\n  binCount:\nimageType:\n  Original:")
    assert settings["setting"]["resampledPixelSpacing"] is None
    assert settings["setting"]["geometryTolerance"] == 1e-4
    assert len(column_names(settings)) == 107


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_is_read_in_the_encodings_that_notepad_saves(tmp_path, encoding):
    (file := tmp_path / "params.yaml").write_text("setting:\n  binWidth: 7 # µm\n", encoding)
    assert resolve_settings("ct", file, "native")["setting"]["binWidth"] == 7


def test_resolved_settings_are_a_parameter_file_that_resolves_to_itself(resolve):
    settings = resolve_settings("mri", None, "native")
    assert resolve(json.dumps(settings), name="params.json") == settings


def test_a_sigma_names_its_columns_as_it_is_written(resolve):
    settings = resolve("imageType: {LoG: {sigma: [2, 2.0]}}\nfeatureClass: {ngtdm: [Contrast]}")
    assert column_names(settings) == [
        "log-sigma-2-mm-3D_ngtdm_Contrast",
        "log-sigma-2-0-mm-3D_ngtdm_Contrast",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("setting: [", "not valid YAML"),
        ("", "expected the sections"),
        ("settings: {}", "Did you mean 'setting'"),
        ("setting: 3", "setting: expected lines"),
        ("setting: {binwidth: 5}", "Did you mean 'binWidth'"),
        ("setting: {binWidth: 0}", "binWidth is 0: .*greater than 0"),
        ("setting: {resampledPixelSpacing: [1, 1]}", "at least 3"),
        ("setting: {interpolator: sitkLiner}", "Did you mean 'sitkLinear'"),
        ("imageType: {Wavelet: {wavelet: coiff1}}", "Wavelet.wavelet .*Did you mean 'coif1'"),
        ("imageType: {Log: {}}", "Did you mean 'LoG'"),
        ("featureClass: {glcm: [Contrst]}", "Did you mean 'Contrast'"),
        ("featureClass: {glcm: Contrast}", "expected a list"),
        ("imageType: {LoG: {}}\nfeatureClass: {glcm: }", "give no feature"),
    ],
)
def test_a_mistake_names_its_file_and_place(resolve, text, message):
    with pytest.raises(StudyError, match=f"params.yaml: .*{message}"):
        resolve(text)


def test_all_mistakes_are_told_at_once(resolve):
    with pytest.raises(StudyError) as error:
        resolve("setting: {binWidth: -1, padDistance: far}\nfeatureClass: {gclm: }")
    assert len(error.value.args) == 3


def test_a_missing_file_is_a_mistake(tmp_path):
    with pytest.raises(StudyError, match="no such parameter file"):
        resolve_settings("ct", tmp_path / "absent.yaml", "native")


@pytest.mark.parametrize(
    ("text", "setting"),
    [
        ("imageType: {LBP2D: {}}", "LBP2D"),
        ("imageType: {Original: {symmetricalGLCM: false}}", "symmetricalGLCM"),
        ("setting: {force2D: true}\nfeatureClass: {shape2D: }", "shape2D"),
    ],
)
def test_native_refuses_what_it_lacks_and_names_the_other_engine(resolve, text, setting):
    with pytest.raises(StudyError, match=f"{setting}.*engine: pyradiomics"):
        resolve(text)


def test_without_pyradiomics_its_engine_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(module, "find_spec", lambda name: None)
    with pytest.raises(StudyError, match="--no-build-isolation pyradiomics"):
        resolve_settings("ct", None, "pyradiomics")


@needs_pyradiomics
def test_every_setting_and_feature_of_pyradiomics_is_known():
    import radiomics
    import yaml

    with open(radiomics.getParameterValidationFiles()[0]) as file:  # noqa: PTH123
        assert set(yaml.safe_load(file)["mapping"]["setting"]["mapping"]) == set(
            Options.model_fields
        )
    for family, definition in radiomics.getFeatureClasses().items():
        names = FEATURES[family] + OPTIONAL.get(family, []) + WITHDRAWN.get(family, [])
        assert set(names) == set(definition.getFeatureNames())


def test_resolving_imports_nothing_heavy():
    code = (
        "import sys; from msiscreen.radiomics.settings import resolve_settings;"
        "resolve_settings('ct', None, 'native');"
        "print(*{'numba', 'SimpleITK', 'radiomics', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
