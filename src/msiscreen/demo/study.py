"""Writes the synthetic study that `config/config.yaml` describes."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from PIL import Image

from msiscreen.demo import scans, slides
from msiscreen.demo.cohort import draw_cohort, draw_expression, signal
from msiscreen.demo.frames import draw_frame
from msiscreen.study.config.file import DEFAULT_CONFIG
from msiscreen.study.errors import StudyError
from msiscreen.study.outputs import write_csv
from msiscreen.study.shipped import SHIPPED

PATIENTS = 400
NOTICE = "SYNTHETIC.txt"
FAULTS = ["blurred", "overexposed", "dark", "narrow-band"]


def write_demo(folder: Path) -> None:
    """Never replaces a file: a demo that is there stays, and anything else is refused."""
    config, data, shipped = folder / DEFAULT_CONFIG, folder / "data", SHIPPED / DEFAULT_CONFIG
    if not (data / NOTICE).exists():
        if data.exists() or (config.exists() and config.read_bytes() != shipped.read_bytes()):
            raise StudyError(f"{folder} holds another study. Give the demo a new folder.")
        partial = folder / ".data-in-progress"
        shutil.rmtree(partial, ignore_errors=True)
        write_data(partial)
        partial.rename(data)
    if not config.exists():
        config.parent.mkdir(exist_ok=True)
        config.write_bytes(shipped.read_bytes())


def write_data(folder: Path, patients: int = PATIENTS, seed: int = 0, phases: int = 1) -> None:
    """`phases` is the number of CT phases and MRI sequences: the presets need three."""
    streams = np.random.default_rng(seed).spawn(6)
    cohort = draw_cohort(patients, streams[0])
    write_csv(cohort.drop(columns=["truth", "trait"]), folder / "patients.csv")
    write_csv(draw_expression(cohort, streams[5]), folder / "expression.csv", digits=4)
    ct, mri = ["venous", "arterial", "delayed"][:phases], ["t2", "adc"][:phases]
    with ThreadPoolExecutor() as pool:
        for writing in [
            pool.submit(_write_frames, folder / "frames", cohort, streams[1]),
            pool.submit(_write_slides, folder, cohort, streams[2]),
            pool.submit(_write_scans, folder / "ct", "ct", ct, cohort, streams[3]),
            pool.submit(_write_scans, folder / "mri", "mri", mri, cohort, streams[4]),
        ]:
            writing.result()
    (folder / NOTICE).write_text("Every patient here is synthetic, with a planted signal.\n")


def _write_frames(folder: Path, cohort: pd.DataFrame, rng: Generator) -> None:
    for patient, level in zip(cohort["patient"], signal(cohort, 1.6, rng), strict=True):
        if rng.random() < 1 / 3:
            continue
        (folder / patient).mkdir(parents=True)
        faults = [""] * rng.integers(2, 5) + [str(rng.choice(FAULTS))] * (rng.random() < 0.25)
        for number, fault in enumerate(faults, 1):
            frame = Image.fromarray(draw_frame(level, rng, fault))
            frame.save(folder / patient / f"{number}.jpg", quality=90)
    # One frame is cut short, as after a failed copy.
    whole = min(folder.glob("*/1.jpg"))
    whole.with_name("0.jpg").write_bytes(whole.read_bytes()[:2000])


def _write_slides(folder: Path, cohort: pd.DataFrame, rng: Generator) -> None:
    slides.write_tissue_classes(folder / "tissue_classes", rng, size=64)
    (folder / "slides").mkdir()
    for patient, level in zip(cohort["patient"], signal(cohort, 2.8, rng), strict=True):
        for number in range(rng.choice(3, p=[0.4, 0.52, 0.08])):
            path = folder / "slides" / f"{patient}-{number + 1}.tiff"
            slides.write_slide(path, 0.6 * level, rng, tiles_across=4)


def _write_scans(
    folder: Path, modality: str, phases: list[str], cohort: pd.DataFrame, rng: Generator
) -> None:
    gains = cohort["hospital"].map({"North": 1.0, "South": 1.1, "Harbour": 0.95})
    for patient, level, gain in zip(
        cohort["patient"], signal(cohort, 1.4, rng), gains, strict=True
    ):
        if rng.random() < 0.45:
            continue
        mask = scans.draw_mask(rng)
        scans.write_volume(mask, folder / patient / "tumour.nii.gz")
        if rng.random() < 0.25:
            scans.write_volume(scans.second_reading(mask, rng), folder / patient / "second.nii.gz")
        for phase in phases:
            scan = scans.draw_scan(modality, mask, level + 0.3 * rng.standard_normal(), gain, rng)
            scans.write_volume(scan, folder / patient / f"{phase}.nii.gz")
