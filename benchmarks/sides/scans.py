"""Each tool's way from a scan's files to a row of features, with a paper's settings."""

import logging
import multiprocessing
import os
from functools import partial
from itertools import product

from harness import cores, timed

# pictologics' families that PyRadiomics has too. Its histogram holds entropy and uniformity.
SHARED_FAMILIES = ["intensity", "histogram", "glcm", "glrlm", "glszm", "ngtdm", "ngldm"]


def with_msiscreen(settings):
    from msiscreen.radiomics.case import read_case
    from msiscreen.radiomics.extract import extract_features

    return lambda image, mask: extract_features(*read_case(image, mask), settings, "native")


def with_pyradiomics(settings):
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    logging.getLogger("radiomics").setLevel(logging.ERROR)
    extractor = RadiomicsFeatureExtractor(**settings["setting"] | {"label": 1})
    extractor.enabledImagetypes = settings["imageType"]
    return lambda image, mask: {
        name: float(value) for name, value in extractor.execute(str(image), str(mask)).items()
    }


def with_pictologics(settings):
    """For CT. One run takes all the filters, so that it reads and resamples once."""
    # Otherwise its first import compiles all of its kernels, for many minutes.
    os.environ["PICTOLOGICS_DISABLE_WARMUP"] = "1"
    from pictologics import RadiomicsPipeline

    def step(name, **params):
        return {"step": name, "params": params}

    filters = {"original": []}
    for sigma in settings["imageType"]["LoG"]["sigma"]:
        filters[f"log{sigma:g}"] = [step("filter", type="log", sigma_mm=sigma)]
    for band in map("".join, product("LH", repeat=3)):
        filters[band] = [step("filter", type="wavelet", wavelet="coif1", decomposition=band)]
    pipeline = RadiomicsPipeline()
    for name, filtering in filters.items():
        steps = [
            step("resample", new_spacing=(1, 1, 1), interpolation="linear"),
            *filtering,
            step(
                "discretise", method="FBS", min_val=-1000, bin_width=settings["setting"]["binWidth"]
            ),
            step("extract_features", families=SHARED_FAMILIES + ["morphology"] * (not filtering)),
        ]
        pipeline.add_config(name, steps)
    return lambda image, mask: {
        f"{name}_{feature}": float(value)
        for name, row in pipeline.run(image, mask, config_names=list(filters)).items()
        for feature, value in row.items()
    }


def measure(tool, cases):
    """For each case, the best of some runs. The first also runs before, for the imports."""
    rows = [partial(globals()[f"with_{tool}"](settings), *files) for settings, *files in cases]
    rows[0]()
    return [timed(row, repeats=1 if tool == "pyradiomics" else 3) for row in rows]


def patient_row(settings, folder):
    return with_pyradiomics(settings)(folder / "image.nii.gz", folder / "mask.nii.gz")


def pyradiomics_pool(settings, folders):
    with multiprocessing.get_context("fork").Pool(cores()) as pool:
        return pool.map(partial(patient_row, settings), folders, chunksize=1)
