"""Scan to radiomics features, against PyRadiomics and pictologics."""

import harness
import numpy as np
import pandas as pd
from inputs.scan import write_case, write_study

from msiscreen.radiomics.settings import resolve_settings

PICTOLOGICS = ["pictologics==0.9.0"]
PHANTOM = harness.DATA / "radiology" / "ibsi" / "ct_phantom"
TITLES = {
    "tiny-ct": "CT, 48 × 48 × 16, 4 mL",
    "small-ct": "CT, 96 × 96 × 32, 50 mL",
    "full-mri": "MRI, 512 × 512 × 30, 40 mL",
    "full-ct": "CT, 512 × 512 × 200, 40 mL",
    "full-ct-large-tumour": "CT, 512 × 512 × 200, 200 mL",
    "thin-slice-ct": "CT, 512 × 512 × 500, 40 mL",
}
# pictologics resamples to another grid and has other filters, so only features that
# depend little on either can be compared.
ALIKE = {
    "original_shape_MeshVolume": "original_volume_RNU0",
    "original_firstorder_RootMeanSquared": "original_root_mean_square_intensity_5ZWQ",
    "original_firstorder_Entropy": "original_discretised_intensity_entropy_TLU2",
}


def same(theirs, ours, within=1e-6):
    scale = np.maximum(np.abs(np.asarray(theirs)), 1e-3)
    return harness.agree("relative values", theirs / scale, ours / scale, within)


def case_rows(folder, names):
    cases = {}
    for name in names:
        (folder / name).mkdir()
        cases[TITLES[name]] = write_case(name, folder / name)
    cases["a real lung CT"] = ("ct", PHANTOM / "phantom.nii.gz", PHANTOM / "mask.nii.gz")

    def measure(tool, titles, peer=None):
        given = [(resolve_settings(cases[at][0], None, "native"), *cases[at][1:]) for at in titles]
        found = harness.call("sides.scans:measure", tool, given, peer=peer, threads=1).value
        return dict(zip(titles, found, strict=True))

    own = measure("msiscreen", list(cases))
    for title, theirs in measure("pyradiomics", list(cases)).items():
        row = pd.Series(theirs.value)
        answers = same(row, pd.Series(own[title].value))
        yield harness.Row(title, "library", "PyRadiomics", theirs, own[title], 5, answers)
    on_ct = [title for title, case in cases.items() if case[0] == "ct"]
    for title, theirs in measure("pictologics", on_ct, PICTOLOGICS).items():
        pairs = np.array([(theirs.value[b], own[title].value[a]) for a, b in ALIKE.items()])
        answers = f"3 {same(*pairs.T, within=0.05)}"
        yield harness.Row(title, "library", "pictologics", theirs, own[title], 2, answers)


def study_row(folder, case, patients):
    folder.mkdir()
    modality = write_study(case, folder, patients)
    files = {"image": "{patient}/image.nii.gz", "mask": "{patient}/mask.nii.gz"}
    config = {
        "patients": "patients.csv",
        "targets": {"y": {"column": "y", "positive": [1], "negative": [0]}},
        "sources": {"scan": {"kind": "radiomics", "modality": modality, **files}},
        "models": {"model": {"source": "scan"}},
    }
    ours = harness.run_study(folder, config, table := "results/features/scan.csv")
    given = (resolve_settings(modality, None, "native"), sorted(folder.glob("P*")))
    theirs = harness.call("sides.scans:pyradiomics_pool", *given, threads=1)
    own = pd.read_csv(folder / table, index_col="patient")
    answers = same(pd.DataFrame(theirs.value)[own.columns].to_numpy(), own.to_numpy())
    title = f"{patients} of {TITLES[case]}"
    return harness.Row(title, "`snakemake`", "PyRadiomics", theirs, ours, 5, answers)


def rows(folder, large):
    yield from case_rows(folder, list(TITLES)[: None if large else 4])
    yield study_row(folder / "small", "small-ct", 100)
    if large:
        yield study_row(folder / "full", "full-ct", 200)


if __name__ == "__main__":
    harness.main(rows)
