"""Five folds of attention on synthetic bags of 500 × 768 features, against the faster peer."""

import h5py
import harness
import numpy as np
import pandas as pd
from sides.mil import FEATURES, FOLDS, MODEL, TILES

PEERS = {
    "torchmil": ["torchmil==1.0.2"],
    "Slideflow": ["slideflow==3.0.2", "fastai==2.8.12", "setuptools==80.9.0"],
}
# Small enough that some tools score below 1, so that AUROC can tell them apart.
SHIFT = 0.22


def write_bags(folder, count):
    """A twentieth of a positive patient's tiles are moved in one direction."""
    from msiscreen.networks.objective import inner_patients

    rng = np.random.default_rng(count)
    direction = rng.choice([-SHIFT, SHIFT], FEATURES).astype("f")
    table = pd.DataFrame({"patient": [f"P{at:04}" for at in range(count)]})
    table = table.assign(label=(table.index % 3 == 0) * 1, split="cv", fold=table.index % FOLDS)
    (folder / "splits").mkdir(parents=True)
    table[["patient", "label"]].to_csv(folder / "patients.csv", index=False)
    table[["patient", "split", "fold"]].to_csv(folder / "splits" / "msi.csv", index=False)
    for patient, label in table[["patient", "label"]].to_numpy():
        vectors = rng.standard_normal((TILES, FEATURES), "f") + 0.3 * rng.standard_normal(FEATURES)
        vectors[: TILES // 20] += label * direction
        with h5py.File(folder / f"{patient}.h5", "w") as file:
            file["feats"] = rng.permutation(vectors).astype(np.float16)
    table = table.set_index("patient")
    training = [table["label"][table["fold"] != fold].to_dict() for fold in range(FOLDS)]
    return table, [inner_patients(labels, 0.2, 0) for labels in training]


def rows(folder, large):
    from sklearn.metrics import roc_auc_score

    for count in [500, *[2000] * large]:
        study = folder / str(count)
        table, inner = write_bags(study, count)

        def area(scores, table=table):
            """The mean over the folds, since each has a scale of its own."""
            by_fold = table.assign(score=scores).groupby("fold")
            return np.mean([roc_auc_score(own["label"], own["score"]) for _, own in by_fold])

        runs = {
            name: harness.call(f"sides.mil:with_{name.lower()}", study, table, inner, peer=packages)
            for name, packages in PEERS.items()
        }
        print({name: (own.seconds, area(own.value)) for name, own in runs.items()})
        fastest, theirs = min(runs.items(), key=lambda run: run[1].seconds)
        library = harness.call("sides.mil:with_library", study, table)
        config = {
            "patients": "patients.csv",
            "targets": {"msi": {"column": "label", "positive": 1, "negative": 0}},
            "sources": {"bags": {"kind": "features", "files": "{patient}.h5"}},
            "models": {"mil": {"source": "bags", **MODEL}},
        }
        workflow = harness.run_study(study, config, "results/msi/scores/mil.csv")
        scored = pd.read_csv(study / "results/msi/scores/mil.csv", index_col="patient")
        for through, ours, scores, note in (
            ("library", library, library.value[0], f"; {library.value[1]:.1f} GB a fit"),
            ("snakemake, with a sixth, final fit", workflow, scored["probability"], ""),
        ):
            harness.agree("AUROC", area(theirs.value), area(scores), within=0.03)
            answers = f"AUROC {area(theirs.value):.3f} and {area(scores):.3f}{note}"
            yield harness.Row(f"{count:,} bags", through, fastest, theirs, ours, 2, answers)


if __name__ == "__main__":
    harness.main(rows)
