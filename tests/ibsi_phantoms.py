"""The IBSI's phantoms, with each of its configurations as near as a parameter file can state it."""

import csv
import math

from feature_cases import settings_with
from shared_data import DATA

from msiscreen.radiomics.case import read_case
from msiscreen.radiomics.extract import extract_features
from msiscreen.radiomics.feature_names import FEATURES, OPTIONAL

IBSI = DATA / "radiology" / "ibsi"
CUBES = {"resampledPixelSpacing": [2, 2, 2], "interpolator": "sitkLinear"}
SLICES = {"force2D": True, "resegmentRange": [-500, 400]}
MERGED = {"weightingNorm": "no_weighting"}
# Each one's reference file, the endings of its tags, and its settings.
CONFIGURATIONS = {
    "3D": ("digital_phantom", ("", "_3D", "_3D_avg"), {"binWidth": 1}),
    "3D merged": ("digital_phantom", ("_3D_comb",), {"binWidth": 1} | MERGED),
    "2.5D": ("digital_phantom", ("_2_5D", "_2_5D_avg"), {"binWidth": 1, "force2D": True}),
    "2.5D merged": ("digital_phantom", ("_2_5D_comb",), {"binWidth": 1, "force2D": True} | MERGED),
    "A": ("config_A", ("", "_2_5D", "_2_5D_avg"), SLICES),
    "B": (
        "config_B",
        ("", "_2_5D", "_2_5D_avg"),
        SLICES | CUBES | {"resampledPixelSpacing": [2, 2, 0], "binCount": 32},
    ),
    "C": ("config_C", ("", "_3D", "_3D_avg"), CUBES | {"resegmentRange": [-1000, 400]}),
    "D": (
        "config_D",
        ("", "_3D", "_3D_avg"),
        CUBES | {"resegmentRange": [-3, 3], "resegmentMode": "sigma", "binCount": 32},
    ),
}


def verdicts(configuration, tags, prepare=None):
    """For each feature whose tag has a reference value: ours, the IBSI's, and whether it is met.

    `prepare` takes the place of the engine's resampling.
    """
    reference, endings, setting = CONFIGURATIONS[configuration]
    folder = IBSI / ("digital_phantom" if reference == "digital_phantom" else "ct_phantom")
    families = {f: FEATURES[f] + OPTIONAL.get(f, []) for f in FEATURES}
    case = read_case(folder / "phantom.nii.gz", folder / "mask.nii.gz")
    if prepare:
        case, setting = prepare(*case), setting | {"resampledPixelSpacing": None}
    row = extract_features(*case, settings_with(features=families, **setting), "native")
    path = IBSI / "reference" / f"ibsi_1_reference_values_{reference}.csv"
    with path.open(encoding="utf-8-sig") as file:
        published = {line["tag"]: line for line in csv.DictReader(file)}
    found = {}
    for feature, tag in tags.items():
        for line in filter(None, (published.get(tag + ending) for ending in endings)):
            ours, value = row[f"original_{feature}"], float(line["reference value"])
            # Published values are rounded to three digits, also where the tolerance is 0.
            rounded = math.isclose(float(f"{ours:.3g}"), value)
            found[feature] = ours, value, rounded or abs(ours - value) <= float(line["tolerance"])
    return found
