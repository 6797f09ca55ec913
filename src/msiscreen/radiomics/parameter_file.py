"""Checks a PyRadiomics parameter file, and spells out the defaults that it leaves unsaid."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic import NonNegativeFloat as Length
from pydantic import NonNegativeInt as Count
from pydantic import PositiveFloat as Amount
from pydantic import PositiveInt as Number

from msiscreen.radiomics.feature_names import FEATURES, IMAGE_TYPES, OPTIONAL, WITHDRAWN, Settings
from msiscreen.study.errors import Mistakes, StudyError, suggest
from msiscreen.study.text import read_text

SECTIONS = ("setting", "imageType", "featureClass", "voxelSetting")

# In the order of the numbers, from 1, by which a parameter file may also name them.
INTERPOLATORS = (
    *("sitkNearestNeighbor", "sitkLinear", "sitkBSpline", "sitkGaussian", "sitkLabelGaussian"),
    *(f"sitk{name}WindowedSinc" for name in ("Hamming", "Cosine", "Welch", "Lanczos", "Blackman")),
)


class Options(BaseModel):
    """The keys of `setting`, with PyRadiomics' defaults."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    minimumROIDimensions: Literal[1, 2, 3] = 2
    minimumROISize: Number | None = None
    normalize: bool = False
    normalizeScale: Amount = 1.0
    removeOutliers: Amount | None = None
    resampledPixelSpacing: Annotated[list[Length], Field(min_length=3, max_length=3)] | None = None
    interpolator: str | None = "sitkBSpline"
    padDistance: Count = 5
    preCrop: bool = False
    resegmentRange: Annotated[list[float], Field(min_length=1, max_length=2)] | None = None
    resegmentMode: Literal["absolute", "relative", "sigma"] = "absolute"
    resegmentShape: bool = False
    binWidth: Amount = 25.0  # always a float: a whole number overflows with 8-bit images
    binCount: Number | None = None
    voxelArrayShift: int = 0
    force2D: bool = False
    force2Ddimension: Literal[0, 1, 2] = 0
    distances: Annotated[list[Number], Field(min_length=1)] = [1]
    weightingNorm: Literal["euclidean", "manhattan", "infinity", "no_weighting"] | None = None
    symmetricalGLCM: bool = True
    gldm_a: Count = 0
    sigma: list[Number | Amount] = []  # 3 and 3.0 give different column names
    wavelet: str = "coif1"
    start_level: Count = 0
    level: Number = 1
    gradientUseSpacing: bool = True
    lbp2DRadius: Amount = 1.0
    lbp2DSamples: Number = 8
    lbp2DMethod: Literal["default", "ror", "uniform", "var"] = "uniform"
    lbp3DLevels: Number = 2
    lbp3DIcosphereRadius: Amount = 1.0
    lbp3DIcosphereSubdivision: Count = 1
    # The reader picks the region and puts it on the image's grid, so no engine uses these.
    label: Number | None = None
    label_channel: Literal[0] = 0
    correctMask: bool = False
    geometryTolerance: Amount | None = None
    additionalInfo: bool = False

    @field_validator("interpolator", mode="before")
    @classmethod
    def _name_interpolator(cls, value: Any) -> Any:
        if isinstance(value, int) and 1 <= value <= len(INTERPOLATORS):
            return INTERPOLATORS[value - 1]
        if value is not None and value not in INTERPOLATORS:
            raise ValueError(f"no such interpolator. {suggest(str(value), INTERPOLATORS)}")
        return value

    @field_validator("wavelet")
    @classmethod
    def _know_wavelet(cls, value: str) -> str:
        if value != cls.model_fields["wavelet"].default:
            import pywt

            if value not in (known := pywt.wavelist(kind="discrete")):
                raise ValueError(f"no such wavelet. {suggest(value, known)}")
        return value


def read_parameters(path: Path) -> Any:
    if not path.is_file():
        raise StudyError(f"{path}: there is no such parameter file. Correct `params:`.")
    try:
        text = read_text(path)
        return json.loads(text) if path.suffix.lower() == ".json" else yaml.safe_load(text)
    except (ValueError, yaml.YAMLError) as error:
        reason = " ".join(str(error).split())
        raise StudyError(f"{path}: not valid YAML or JSON ({reason}). Correct it.") from error


def complete_parameters(given: Any, origin: str) -> Settings:
    """Checked parameters with every setting and feature named. `origin` starts each message."""
    if not isinstance(given, dict):
        raise StudyError(f"{origin}: expected the sections setting, imageType and featureClass.")
    mistakes = Mistakes()
    sections = _known(given, SECTIONS, origin, mistakes)
    general = _options(sections.get("setting"), f"{origin}: setting", mistakes)

    place = f"{origin}: imageType"
    kinds = _known(sections.get("imageType") or {"Original": {}}, IMAGE_TYPES, place, mistakes)
    images = {
        kind: _options(own, f"{place}.{kind}", mistakes).model_dump(exclude_unset=True)
        for kind, own in kinds.items()
    }

    place = f"{origin}: featureClass"
    usual = dict.fromkeys(family for family in FEATURES if family != "shape2D")
    families = _known(sections.get("featureClass") or usual, list(FEATURES), place, mistakes)
    features = {
        family: _features(family, names, f"{place}.{family}", mistakes)
        for family, names in families.items()
    }
    mistakes.raise_any()
    if not general.force2D:
        features.pop("shape2D", None)  # as PyRadiomics does for a volume
    return {
        "setting": general.model_dump(),
        "imageType": images,
        "featureClass": {family: names for family, names in features.items() if names},
    }


def _known(given: Any, keys: Any, place: str, mistakes: Mistakes) -> Settings:
    if not isinstance(given, dict):
        mistakes.add(f"{place}: expected lines of `name: value`, but found {given!r}.")
        return {}
    for key in given:
        if key not in keys:
            mistakes.add(f"{place}: unknown key '{key}'. {suggest(str(key), keys)}")
    return {key: value for key, value in given.items() if key in keys}


def _options(given: Any, place: str, mistakes: Mistakes) -> Options:
    known = _known(given or {}, Options.model_fields, place, mistakes)
    # An empty value means the default, except that an empty interpolator turns resampling off.
    filled = {k: value for k, value in known.items() if value is not None or k == "interpolator"}
    try:
        return Options(**filled)
    except ValidationError as error:
        for key, reason in {fault["loc"][0]: fault["msg"] for fault in error.errors()}.items():
            reason = reason.removeprefix("Value error, ")
            mistakes.add(f"{place}.{key} is {filled[str(key)]!r}: {reason}")
        return Options()


def _features(family: str, names: Any, place: str, mistakes: Mistakes) -> list[str]:
    if not names:
        return list(FEATURES[family])
    if not isinstance(names, list):
        mistakes.add(f"{place}: expected a list of features, or nothing for all of them.")
        return []
    withdrawn = WITHDRAWN.get(family, [])
    wanted = dict.fromkeys(str(name) for name in names if name not in withdrawn)
    return list(_known(wanted, FEATURES[family] + OPTIONAL.get(family, []), place, mistakes))
