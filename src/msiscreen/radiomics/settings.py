"""The settings of a radiomics source: a paper's, or those of a user's parameter file."""

from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from msiscreen.radiomics.feature_names import Settings, column_names, image_options
from msiscreen.radiomics.parameter_file import complete_parameters, read_parameters
from msiscreen.study.errors import StudyError

PAPERS: dict[str, Settings] = {
    "ct": {
        "setting": {
            "resampledPixelSpacing": [1, 1, 1],
            "interpolator": "sitkLinear",
            "binWidth": 25,
        },
        "imageType": {"Original": {}, "LoG": {"sigma": [3.0, 5.0]}, "Wavelet": {}},
    },
    # The paper gives no bin width, and 25 would put all z-scores in one bin. A bin here is
    # 0.05 SD, and the shift of 3 SD keeps negative values from adding to the energy.
    "mri": {
        "setting": {
            "normalize": True,
            "normalizeScale": 100,
            "resampledPixelSpacing": [1, 1, 1],
            "binWidth": 5,
            "voxelArrayShift": 300,
        },
        "imageType": {"Original": {}, "Wavelet": {}},
    },
}

FILTER_PACKAGES = {"LBP2D": ("skimage", "scikit-image"), "LBP3D": ("trimesh", "trimesh")}


def resolve_settings(
    modality: Literal["ct", "mri"],
    params: Path | None,
    engine: Literal["native", "pyradiomics"],
) -> Settings:
    """Complete settings in the layout of a parameter file, known to suit the engine.

    A parameter file replaces the modality's settings; the two are never merged.
    """
    origin = str(params or f"modality: {modality}")
    given = PAPERS[modality] if params is None else read_parameters(params)
    settings = complete_parameters(given, origin)
    faults = _beyond_native(settings) if engine == "native" else _not_installed(settings)
    if not column_names(settings):
        faults.append("these settings give no feature. Add a feature class, or `sigma` for LoG.")
    if faults:
        raise StudyError(*(f"{origin}: {fault}" for fault in faults))
    return settings


def has_pyradiomics() -> bool:
    # Any folder named radiomics on the path is found too, but has no origin.
    return bool(getattr(find_spec("radiomics"), "origin", None))


def _beyond_native(settings: Settings) -> list[str]:
    lacking = [f"imageType {kind}" for kind in settings["imageType"] if kind in FILTER_PACKAGES]
    if "shape2D" in settings["featureClass"]:
        lacking.append("featureClass shape2D")
    if not all(options["symmetricalGLCM"] for options in image_options(settings).values()):
        lacking.append("symmetricalGLCM: false")
    return [
        f"the native engine lacks `{name}`. Remove it, or give this source `engine: pyradiomics`."
        for name in lacking
    ]


def _not_installed(settings: Settings) -> list[str]:
    faults = [
        f"imageType {kind} needs {package}. Run `pip install {package}`."
        for kind, (module, package) in FILTER_PACKAGES.items()
        if kind in settings["imageType"] and find_spec(module) is None
    ]
    if not has_pyradiomics():
        faults.append(
            "`engine: pyradiomics` needs PyRadiomics, which is not installed. With Python 3.11 and "
            "a C compiler, run `pip install setuptools wheel versioneer`, then `pip install "
            "--no-build-isolation pyradiomics==3.0.1`. Or use `engine: native`."
        )
    return faults
