"""A small synthetic study of clinical columns and frames, with each kind of model."""

import numpy as np
import PIL.Image
from studies import write_config

from msiscreen.demo.cohort import draw_cohort, signal
from msiscreen.demo.frames import draw_frame

TINY = {"source": "frames", "pretrained": False}
CONFIG = {
    "patients": "patients.csv",
    "targets": {"msi": {"column": "msi", "positive": ["MSI-H"], "negative": ["MSS", "MSI-L"]}},
    "exclude": [{"reason": "Treated <first>", "where": {"neoadjuvant": ["yes"]}}],
    "external": {"harbour": {"where": {"hospital": ["Harbour"]}}},
    "split": {"test": 0.25, "folds": 2},
    "sources": {
        "clinical": {"kind": "table", "columns": ["age", "side", "haemoglobin"]},
        "frames": {"kind": "endoscopy", "files": "frames/{patient}/*", "size": 32},
    },
    "models": {
        "lr": {"source": "clinical", "imbalance": "smote", "grid": {"C": [0.1, 1]}},
        "frozen": {**TINY, "encoder": "test_resnet"},
        "tuned": {**TINY, "network": "test_resnet", "epochs": 2},
    },
    "ensembles": {
        "vote": {"method": "weighted", "of": ["lr", "frozen", "tuned"], "combinations": True},
        "stack": {"method": "stack", "of": ["frozen"], "with": "clinical"},
    },
}


def write_frame(path, rng, level=0.0):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(draw_frame(level, rng)).save(path)


def write_study(study, config=CONFIG):
    """A third of the patients have no frames, and the others so few that one shard holds them."""
    rng = np.random.default_rng(0)
    cohort = draw_cohort(140, rng)
    write_config(study, config)
    cohort.to_csv(study / "patients.csv", index=False)
    levels = zip(cohort["patient"], signal(cohort, 3, rng), strict=True)
    for at, (patient, level) in enumerate(levels):
        (study / "frames" / patient).mkdir(parents=True)
        for number in range((at % 3 > 0) + (at % 30 == 1)):
            write_frame(study / "frames" / patient / f"{number}.jpg", rng, level)
    return study
