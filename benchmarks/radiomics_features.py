"""CPU seconds from files to a row of features: the native engine against PyRadiomics, on one core.

    python benchmarks/radiomics_features.py [--repeats 3] [CASE ...]

PyRadiomics reads the files itself, and runs without its diagnostics. Each side runs in a fresh
process, which also gives its start-up cost and peak memory. Fails if the rows differ.
"""

import argparse
import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

PUBLIC = Path(__file__).resolve().parents[2] / "shared" / "data" / "radiology"
REAL = {
    "breast-mri": ("mri", "pyradiomics/breast1_image.nrrd", "pyradiomics/breast1_label.nrrd"),
    "brain-mri": ("mri", "pyradiomics/brain1_image.nrrd", "pyradiomics/brain1_label.nrrd"),
    "lung-ct": ("ct", "ibsi/ct_phantom/phantom.nii.gz", "ibsi/ct_phantom/mask.nii.gz"),
}
# Modality, voxels and spacing in x, y and z, and the tumour's millilitres.
SYNTHETIC = {
    "tiny-ct": ("ct", (48, 48, 16), (1.0, 1.0, 3.0), 4),
    "small-ct": ("ct", (96, 96, 32), (0.8, 0.8, 2.5), 50),
    "small-mri": ("mri", (96, 96, 24), (0.8, 0.8, 4.0), 50),
    "full-mri": ("mri", (512, 512, 30), (0.4, 0.4, 4.0), 40),
    "full-ct": ("ct", (512, 512, 200), (0.75, 0.75, 2.0), 40),
    "full-ct-large-tumour": ("ct", (512, 512, 200), (0.75, 0.75, 2.0), 200),
    "thin-slice-ct": ("ct", (512, 512, 500), (0.75, 0.75, 1.0), 40),
}


def write_case(name, folder):
    """A noisy body with a lobed, mottled tumour, as 16-bit NIfTI."""
    import SimpleITK as sitk

    modality, size, spacing, millilitres = SYNTHETIC[name]
    rng = np.random.default_rng(0)
    air, tissue, noise = (-1000, 40, 15) if modality == "ct" else (30, 400, 25)
    radius = (millilitres * 1000 * 3 / (4 * np.pi)) ** (1 / 3)
    x, y, depths = ((np.arange(n) - n / 2) * step for n, step in zip(size, spacing, strict=True))
    x, y = x[None, :], y[:, None]
    body = np.where(np.hypot(x, 1.3 * y) < max(0.9 * x.max(), 2 * radius), tissue, air)
    image, mask = np.empty(size[::-1], np.int16), np.empty(size[::-1], np.uint8)
    for k, z in enumerate(depths):
        mottle = np.sin(x / 4 + 1) * np.sin(y / 5 + 2) * np.cos(z / 6)
        mask[k] = np.sqrt(x**2 + y**2 + z**2) < radius * (1 + 0.15 * mottle)
        image[k] = body + noise * (rng.standard_normal(body.shape) + mask[k] * (3 + 3 * mottle))
    paths = folder / "image.nii.gz", folder / "mask.nii.gz"
    for voxels, path in zip((image, mask), paths, strict=True):
        written = sitk.GetImageFromArray(voxels)
        written.SetSpacing(spacing)
        sitk.WriteImage(written, path, compressionLevel=1)
    return modality, *paths


def run_side(engine, modality, image, mask, repeats):
    from msiscreen.radiomics.settings import resolve_settings

    settings = resolve_settings(modality, None, engine)
    if engine == "native":
        import msiscreen.radiomics.native.engine  # noqa: F401
        from msiscreen.radiomics.case import read_case
        from msiscreen.radiomics.extract import extract_features

        def row():
            return extract_features(*read_case(Path(image), Path(mask)), settings, engine)
    else:
        from radiomics.featureextractor import RadiomicsFeatureExtractor

        logging.getLogger("radiomics").setLevel(logging.ERROR)
        extractor = RadiomicsFeatureExtractor(**settings["setting"] | {"label": 1})
        extractor.enabledImagetypes = settings["imageType"]

        def row():
            return extractor.execute(image, mask)

    marks = [time.process_time()]
    for _ in range(int(repeats)):
        features = {name: float(value) for name, value in row().items()}
        marks.append(time.process_time())
    # Unlike getrusage, VmHWM does not inherit the parent's peak.
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    print(
        json.dumps({"start": marks[0], "case": min(np.diff(marks)), "peak": peak, "row": features})
    )


def in_fresh_process(*arguments):
    limits = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS")
    command = [sys.executable, __file__, "--side", *map(str, arguments)]
    return json.loads(subprocess.check_output(command, env=os.environ | dict.fromkeys(limits, "1")))


def compare(name, case, repeats):
    ours, theirs = (in_fresh_process(side, *case, repeats) for side in ("native", "pyradiomics"))
    if list(ours["row"]) != list(theirs["row"]):
        sys.exit(f"{name}: the columns differ")
    a, b = (np.array(list(side["row"].values())) for side in (ours, theirs))
    difference = np.max(np.abs(a - b) / np.maximum(np.abs(b), 1e-3))
    seconds = f"{theirs['case']:.2f} | {ours['case']:.3f} | {theirs['case'] / ours['case']:.1f}"
    memory = f"{theirs['peak'] / 1e9:.2f} | {ours['peak'] / 1e9:.2f}"
    print(f"| {name} | {seconds} | {memory} | {difference:.0e} |", flush=True)
    if not difference <= 1e-6:
        sys.exit(f"{name}: the engines disagree")
    return theirs["start"], ours["start"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=", ".join([*SYNTHETIC, *REAL]))
    parser.add_argument("--repeats", type=int, default=3, help="the fastest counts")
    parser.add_argument("--side", nargs=5, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.side:
        return run_side(*arguments.side)
    print(
        "| Case | PyRadiomics, s | Native, s | Ratio | PyRadiomics, GB | Native, GB | Difference |"
    )
    print("|---|---|---|---|---|---|---|")
    starts = []
    for name in arguments.cases or [*SYNTHETIC, *(REAL if PUBLIC.is_dir() else ())]:
        with tempfile.TemporaryDirectory() as folder:
            if name in REAL:
                case = REAL[name][0], *(PUBLIC / path for path in REAL[name][1:])
            else:
                case = write_case(name, Path(folder))
            starts.append(compare(name, case, arguments.repeats))
    return print("Start-up: PyRadiomics {:.2f} s, native {:.2f} s".format(*np.min(starts, axis=0)))


if __name__ == "__main__":
    main()
