"""Raw colonoscopy frames to five fine-tuned folds, against a torchvision ImageFolder loop."""

import shutil

import harness
import numpy as np
import pandas as pd
import timm
from sklearn.metrics import roc_auc_score

FRAMES = harness.DATA / "colonoscopy"
LOOPS = {"ImageFolder": False, "ImageFolder, tuned": True}
AUROC_GAP = 0.1


def write_frames(folder, frames):
    """The frames have no patient IDs, so each stands for a patient."""
    table = pd.read_csv(FRAMES / "frames.csv").query("set.str.startswith('cp_child')")
    table = table.sample(frames, random_state=0).astype({"label": int})
    table["patient"] = [f"F{at:03}" for at in range(frames)]
    for row in table.itertuples():
        (own := folder / "frames" / str(row.label)).mkdir(parents=True, exist_ok=True)
        shutil.copy(FRAMES / row.file, own / f"{row.patient}.jpg")
    table[["patient", "label"]].to_csv(folder / "patients.csv", index=False)


def mean_auroc(folds):
    return np.mean([roc_auc_score(labels, scores) for scores, labels in folds])


def compare(folder, frames, size, epochs):
    write_frames(folder, frames)
    spec = {"network": "resnet18", "epochs": epochs, "learning_rate": 1e-3, "batch_size": 16}
    config = {
        "patients": "patients.csv",
        "targets": {"y": {"column": "label", "positive": [1], "negative": [0]}},
        "split": {"test": 0, "folds": 5},
        "sources": {
            "frames": {"kind": "endoscopy", "files": "frames/*/{patient}.jpg", "size": size}
        },
        "models": {"net": {"source": "frames", "patience": epochs, **spec}},
    }
    # Downloads the weights, if need be, before either side is timed.
    timm.create_model(spec["network"], pretrained=True)
    ours = harness.run_study(folder, config, *(f"results/y/models/net/{at}.fit" for at in range(5)))
    harness.run_study(folder, config, scores := "results/y/scores/net.csv")
    own = pd.read_csv(folder / scores)
    area = mean_auroc((rows["probability"], rows["label"]) for _, rows in own.groupby("fold"))
    folds = pd.read_csv(folder / "splits" / "y.csv", index_col="patient")["fold"].to_dict()
    for name, tuned in LOOPS.items():
        given = (folder / "frames", folds, spec, size, tuned)
        theirs = harness.call("sides.imagefolder:run", *given, threads=1)
        other = mean_auroc(theirs.value)
        harness.agree("AUROC", other, area, AUROC_GAP)
        title = f"{frames} frames, ResNet-18, {size} px, {epochs} epochs"
        answers = f"AUROC {other:.2f}, ours {area:.2f}"
        yield harness.Row(title, "`snakemake`", name, theirs, ours, 2, answers)


def rows(folder, large):
    yield from compare(folder / "small", 140, 128, 5)
    if large:
        yield from compare(folder / "large", 280, 224, 15)


if __name__ == "__main__":
    harness.main(rows)
