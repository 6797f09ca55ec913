"""How the files beside this one were made, by msiscreen 0.1. Every later release must open them.

Never make them again: a new format gets a new folder. Every patient is synthetic.

    python tests/bundle/format1/make.py SCRATCH
"""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from msiscreen.demo.slides import write_tissue_classes
from msiscreen.demo.study import write_data

HERE = Path(__file__).parent
TINY = {"pretrained": False, "options": {"channels": [4, 4, 4, 8], "stem_width": 4}}
QUICK = {"inner_folds": 2}
PARAMETERS = {
    "setting": {"resampledPixelSpacing": [2, 2, 2], "binWidth": 10},
    "featureClass": {"shape": None, "firstorder": None},
}
MODELS = {
    "linear": {"source": "clinical", "learner": "logistic", **QUICK},
    "kernel": {"source": "ct", "learner": "svm", "combat": True, "select": [{"mrmr": 4}], **QUICK},
    "layers": {"source": ["clinical", "ct"], "learner": "mlp", "impute": "median", **QUICK},
    "trees": {"source": "clinical", "learner": "xgboost", "grid": {"n_estimators": 10}, **QUICK},
    "blend": {"source": "clinical", "learner": "blend", **QUICK},
    "vendor": {"scores": "data/patients.csv", "column": "score", "trained_on": "other_patients"},
    "network": {"source": "frames", "network": "test_resnet", "epochs": 2, **TINY},
    "encoder": {"source": "he", "encoder": "test_resnet", "from_tissue": True, **QUICK},
    "on_tiles": {"source": "tiles", "encoder": "test_resnet", "from_tissue": True, **QUICK},
}
CONFIG = {
    "title": "Format 1, on synthetic patients",
    "patients": "data/patients.csv",
    "site": "hospital",
    "targets": {"msi": {"column": "msi", "positive": "MSI-H", "negative": ["MSS", "MSI-L"]}},
    "split": {"test": 0.15, "folds": 2},
    "rule_out": {"sensitivity": 0.6, "confidence": 0.8},
    "sources": {
        "clinical": {"kind": "table", "columns": ["age", "sex", "side", "haemoglobin"]},
        "frames": {"kind": "endoscopy", "files": "data/frames/{patient}/*", "size": 32},
        "he": {"kind": "slides", "files": "data/slides/{patient}-*", "size": 32, "max_tiles": 3},
        "tiles": {
            "kind": "tiles",
            "files": "data/tiles/{patient}/*",
            "size": 32,
            "stain": "macenko",
        },
        "ct": {
            "kind": "radiomics",
            "params": "data/parameters.yaml",
            "image": "data/ct/{patient}/venous.nii.gz",
            "mask": "data/ct/{patient}/tumour.nii.gz",
        },
    },
    "tissue": {"classes": "data/tissue_classes", "network": "test_resnet", **TINY},
    "models": MODELS,
    "ensembles": {
        "hard": {"method": "hard", "of": ["linear", "trees", "blend", "layers"]},
        "weighted": {"method": "weighted", "of": ["network", "encoder", "on_tiles", "kernel"]},
        "everything": {
            "method": "stack",
            "of": ["hard", "weighted", "vendor"],
            "with": "clinical",
            **QUICK,
        },
    },
}


def write_study(study):
    data, rng = study / "data", np.random.default_rng(0)
    write_data(data, patients=120)
    table = pd.read_csv(data / "patients.csv")
    noise = rng.normal(size=len(table))
    table["score"] = (2 * (table["msi"] == "MSI-H") + noise).round(4)
    table.to_csv(data / "patients.csv", index=False)
    write_tissue_classes(study / "cut", rng, size=64, slides=60)
    for patient, tile in zip(table["patient"][::2], sorted(study.glob("cut/TUM/*")), strict=False):
        (data / "tiles" / patient).mkdir(parents=True)
        shutil.copy(tile, data / "tiles" / patient)
    (data / "parameters.yaml").write_text(yaml.safe_dump(PARAMETERS))
    (study / "config").mkdir()
    (study / "config" / "config.yaml").write_text(yaml.safe_dump(CONFIG, sort_keys=False))


def keep(study):
    """The bundles, and the study's answers for its test patients who need no files but one's."""
    results, data = study / "results" / "msi", study / "data"
    for name in ("everything", "linear"):
        shutil.copyfile(results / "bundles" / f"{name}.msiscreen", HERE / f"{name}.msiscreen")
    rows = pd.read_csv(results / "predictions.csv").query("split == 'test'")
    fullest = rows["patient"].value_counts().idxmax()
    for pattern in ("frames/{}/*", "slides/{}-*", "tiles/{}/*", "ct/{}/[vt]*"):
        for file in data.glob(pattern.format(fullest)):
            (target := HERE / file.relative_to(data)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    on_tables = rows["model"].isin(["linear", "trees", "blend", "vendor"])
    rows = rows[on_tables | (rows["patient"] == fullest)]
    rows[["patient", "model", "probability"]].to_csv(HERE / "expected.csv", index=False)
    split = pd.read_csv(results / "patients.csv", usecols=["patient", "split"])
    pd.read_csv(data / "patients.csv").merge(split).to_csv(HERE / "patients.csv", index=False)


if __name__ == "__main__":
    study = Path(sys.argv[1])
    if not study.exists():
        write_study(study)
    targets = [f"results/msi/bundles/{name}.msiscreen" for name in ("everything", "linear")]
    subprocess.run(
        [Path(sys.executable).with_name("msiscreen"), "run", study, *targets], check=True
    )
    keep(study)
