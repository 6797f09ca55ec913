"""Features from the PyRadiomics library itself."""

import logging
import warnings

from radiomics.featureextractor import RadiomicsFeatureExtractor

from msiscreen.radiomics.feature_names import Settings, column_names
from msiscreen.radiomics.native.boxes import bounding_box
from msiscreen.radiomics.native.itk import to_itk
from msiscreen.radiomics.volume import Volume
from msiscreen.study.errors import StudyError

# Its warnings concern the settings, and would be repeated for every image of every patient.
logging.getLogger("radiomics").setLevel(logging.ERROR)


def pyradiomics_features(image: Volume, mask: Volume, settings: Settings) -> dict[str, float]:
    """The features that PyRadiomics gives. It leaves out LoG where the image is too thin."""
    extractor = RadiomicsFeatureExtractor()
    extractor.settings |= settings["setting"]
    extractor.settings |= {"label": 1, "additionalInfo": False, "geometryTolerance": None}
    extractor.enabledImagetypes = settings["imageType"]
    extractor.enabledFeatures = dict(settings["featureClass"])
    across = bounding_box(mask.voxels)[settings["setting"]["force2Ddimension"]]
    if across.stop - across.start > 1:
        extractor.enabledFeatures.pop("shape2D", None)  # defined for one slice only
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # undefined features are NaN
        found = extractor.execute(to_itk(image.voxels, image), to_itk(mask.voxels, image))
    if any(name.startswith("lbp-") and name not in found for name in column_names(settings)):
        raise StudyError(
            "PyRadiomics could not load its LBP filter. LBP2D needs scikit-image; LBP3D needs "
            "trimesh and a SciPy older than 1.17. Install them, or remove that image type."
        )
    return {name: float(value) for name, value in found.items()}
