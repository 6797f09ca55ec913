"""How `systems.msiscreen` was made, by msiscreen 0.2, from the synthetic patients of `make.py`.

python tests/bundle/format1/make_systems.py SCRATCH
"""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from make import CONFIG, HERE, QUICK, TINY, write_study

from msiscreen.features.stamp import write_stamp

SMALL = {"width": 8, "epochs": 3, "learning_rate": 0.01}
MODELS = {
    "branched": {"source": "he", "network": "test_resnet", "with": "clinical", "epochs": 2, **TINY},
    "words": {"image_scores": "branched", "summary": "words", "learner": "naive_bayes", **QUICK},
    "attention": {
        "source": "he",
        "encoder": "test_resnet",
        "learner": "attention",
        **TINY,
        **SMALL,
    },
    "transformer": {"source": "uni", "learner": "transformer", **SMALL},
    "mean": {"source": ["uni", "clinical"], "learner": "logistic", **QUICK},
}
MODELS["words"]["bins"] = 200
SYSTEMS = {
    **{key: CONFIG[key] for key in ("title", "patients", "site", "targets", "split", "rule_out")},
    "sources": {
        "clinical": CONFIG["sources"]["clinical"],
        "he": {**CONFIG["sources"]["he"], "context": [2]},
        "uni": {"kind": "features", "files": "data/uni/{patient}.h5"},
    },
    "models": MODELS,
    "ensembles": {"systems": {"method": "soft", "of": list(MODELS)}},
}

if __name__ == "__main__":
    study, rng = Path(sys.argv[1]), np.random.default_rng(0)
    if not study.exists():
        write_study(study)
    for patient, msi in pd.read_csv(study / "data/patients.csv")[["patient", "msi"]].to_numpy():
        vectors = rng.normal(size=(5, 6)) + 0.5 * (msi == "MSI-H")
        write_stamp(study / "data" / "uni" / f"{patient}.h5", vectors, None, 256, 224, "synthetic")
    (study / "config" / "config.yaml").write_text(yaml.safe_dump(SYSTEMS, sort_keys=False))
    bundle = "results/msi/bundles/systems.msiscreen"
    subprocess.run([Path(sys.executable).with_name("msiscreen"), "run", study, bundle], check=True)
    patient = next((HERE / "ct").iterdir()).name
    shutil.copyfile(study / bundle, HERE / "systems.msiscreen")
    shutil.copyfile(study / "data" / "uni" / f"{patient}.h5", HERE / f"{patient}.h5")
    rows = pd.read_csv(study / "results/msi/predictions.csv").query("patient == @patient")
    rows[["patient", "model", "probability"]].to_csv(HERE / "systems.csv", index=False)
