"""The bundles of format 1, their synthetic patients, and ways to forge a bundle."""

from pathlib import Path

import numpy as np
import pandas as pd

from msiscreen.bundle.archive import read_archive, write_archive
from msiscreen.demo.cohort import draw_cohort

FOLDER = Path(__file__).parent / "format1"
EVERYTHING, LINEAR = FOLDER / "everything.msiscreen", FOLDER / "linear.msiscreen"
FILES = {
    "frames": f"{FOLDER}/frames/{{patient}}/*",
    "he": f"{FOLDER}/slides/{{patient}}-*",
    "tiles": f"{FOLDER}/tiles/{{patient}}/*",
    "ct": f"{FOLDER}/ct/{{patient}}/venous.nii.gz",
    "ct.mask": f"{FOLDER}/ct/{{patient}}/tumour.nii.gz",
}
# A man in whom the linear model sees little risk.
SAFE = {"hospital": "North", "age": 60, "sex": "male", "side": "rectum", "haemoglobin": 140}


def patients():
    return pd.read_csv(FOLDER / "patients.csv")


def with_files():
    """The row of the one patient whose raw files are kept."""
    return patients().query(f"patient == '{next((FOLDER / 'ct').iterdir()).name}'")


def like_safe(*changes):
    return pd.DataFrame([{"patient": f"N{at}", **SAFE, **own} for at, own in enumerate(changes)])


def new_site(count, seed=1, name="Lake"):
    cohort = draw_cohort(count, np.random.default_rng(seed))
    return cohort.assign(hospital=name, patient=name + cohort["patient"])


def forged(source, out, change):
    """A bundle with a sound checksum, as a stranger could write it."""
    manifest, _ = read_archive(source)
    change(manifest)
    write_archive(manifest, "", out)
    return out
