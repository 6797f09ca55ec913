"""Writes a study that needs every rule. Its files are empty, so it serves only to plan a run."""

import sys
from pathlib import Path

import yaml

TINY = {"source": "he", "pretrained": False}
LOGISTIC = {"source": "clinical", "learner": "logistic"}
CONFIG = {
    "patients": "patients.csv",
    "targets": {"msi": {"column": "msi", "positive": ["yes"], "negative": ["no"]}},
    "split": {"folds": 2},
    "sources": {
        "clinical": {"kind": "table", "columns": ["age"]},
        "frames": {"kind": "endoscopy", "files": "files/{patient}.jpg"},
        "he": {"kind": "slides", "files": "files/{patient}.svs"},
        "ct": {
            "kind": "radiomics",
            "modality": "ct",
            "image": "files/{patient}.nii",
            "mask": "files/{patient}.nrrd",
        },
    },
    "tissue": {"classes": "classes", "pretrained": False},
    "models": {
        "lr": {"source": "clinical"},
        "signature": {"source": "ct"},
        "frozen": {"source": "frames", "encoder": "resnet50"},
        "tuned": {**TINY, "network": "resnet50"},
        "attention": {**TINY, "encoder": "resnet50", "learner": "attention"},
        "histogram": {"image_scores": "tuned"},
        "vendor": {"scores": "patients.csv", "column": "score", "trained_on": "other_patients"},
    },
    "ensembles": {"vote": {"method": "soft", "of": ["lr", "tuned"]}},
    "bundles": ["lr"],
    "shuffled": {"repeats": 1, "models": ["lr"]},
    "sensitivity": {"models": ["lr", "tuned"], "patients": [0.8], "tiles": [5]},
    "export_embeddings": True,
}
# With no images, this one can be run. A checkpoint chooses the model to bundle.
CLINICAL = {
    **{key: CONFIG[key] for key in ("patients", "targets", "split")},
    "sources": {"clinical": CONFIG["sources"]["clinical"]},
    "models": {"own": LOGISTIC, "other": {**LOGISTIC, "clip": 0}},
}


def write_sketch(study, patients=60, config=CONFIG):
    names = [f"P{number}" for number in range(patients)]
    files = [f"files/{name}.{kind}" for name in names for kind in ("jpg", "svs", "nii", "nrrd")]
    files += [f"classes/{name}/{number}.png" for name in ("TUM", "STR") for number in (1, 2)]
    for file in [*files, "config/config.yaml"]:
        (study / file).parent.mkdir(parents=True, exist_ok=True)
        (study / file).touch()
    rows = [
        f"{name},{'no' if at % 2 else 'yes'},{40 + at % 37},{at % 11 / 10}"
        for at, name in enumerate(names)
    ]
    (study / "patients.csv").write_text("\n".join(["patient,msi,age,score", *rows]))
    (study / "config" / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return study


if __name__ == "__main__":
    write_sketch(Path(sys.argv[1]))
