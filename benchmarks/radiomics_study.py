"""A study's scans to its table of features: Snakemake against a pool of PyRadiomics workers.

    python benchmarks/radiomics_study.py [--patients 200] [--cores 2] [CASE ...]

Wall-clock time with start-up, on the same cores. The patients share one synthetic scan, and each
has a mask of its own, so nothing is reused. Fails if the tables differ.
"""

import argparse
import logging
import multiprocessing
import os
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from radiomics_features import SYNTHETIC, write_case
from timed_study import run_study


def write_study(case, folder, patients):
    import SimpleITK as sitk

    modality, image, mask = write_case(case, folder)
    first = sitk.ReadImage(mask)
    voxels = sitk.GetArrayFromImage(first)
    inside = np.flatnonzero(voxels)
    for number in range(patients):
        (own := folder / f"P{number:04}").mkdir()
        os.link(image, own / "image.nii.gz")
        voxels.flat[inside[number]] = 0
        (written := sitk.GetImageFromArray(voxels)).CopyInformation(first)
        sitk.WriteImage(written, own / "mask.nii.gz", compressionLevel=1)
    rows = "".join(f"P{number:04},{number % 2}\n" for number in range(patients))
    (folder / "patients.csv").write_text("patient,y\n" + rows)
    return modality


@cache
def extractor(modality):
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    from msiscreen.radiomics.settings import resolve_settings

    logging.getLogger("radiomics").setLevel(logging.ERROR)
    settings = resolve_settings(modality, None, "pyradiomics")
    found = RadiomicsFeatureExtractor(**settings["setting"] | {"label": 1})
    found.enabledImagetypes = settings["imageType"]
    return found


def their_row(modality, folder):
    row = extractor(modality).execute(str(folder / "image.nii.gz"), str(folder / "mask.nii.gz"))
    return {name: float(value) for name, value in row.items()}


def compare(case, folder, patients, cores):
    modality = write_study(case, folder, patients)
    files = {"image": "{patient}/image.nii.gz", "mask": "{patient}/mask.nii.gz"}
    config = {
        "patients": "patients.csv",
        "targets": {"y": {"column": "y", "positive": [1], "negative": [0]}},
        "sources": {"scan": {"kind": "radiomics", "modality": modality, **files}},
        "models": {"model": {"source": "scan"}},
    }
    ours = run_study(folder, config, "results/features/scan.csv", cores=cores)
    start = time.perf_counter()
    with multiprocessing.get_context("spawn").Pool(cores) as pool:
        rows = pool.map(partial(their_row, modality), sorted(folder.glob("P*")), chunksize=1)
    pd.DataFrame(rows).to_csv(folder / "theirs.csv")
    theirs = time.perf_counter() - start
    table = pd.read_csv(folder / "results" / "features" / "scan.csv", index_col="patient")
    np.testing.assert_allclose(table, pd.DataFrame(rows)[table.columns], rtol=1e-6, atol=1e-9)
    print(f"| {case} | {patients} | {theirs:.0f} | {ours:.1f} | {theirs / ours:.1f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "cases", nargs="*", default=["small-ct", "full-mri", "full-ct"], help=", ".join(SYNTHETIC)
    )
    parser.add_argument("--patients", type=int, default=200)
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    for name in ("OMP", "OPENBLAS"):
        os.environ[f"{name}_NUM_THREADS"] = "1"
    os.environ["ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"] = "1"
    print("| Case | Patients | PyRadiomics, s | Snakemake, s | Ratio |\n|---|---|---|---|---|")
    for case in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            compare(case, Path(folder), options.patients, options.cores)


if __name__ == "__main__":
    main()
