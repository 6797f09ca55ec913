"""Five folds of gated attention on synthetic bags of 500 × 768 features, against torchmil.

Both sides train the same layers on the same patients for the same epochs, in batches of 8, and keep
the epoch that is best on the same inner patients. torchmil has all bags in memory.
"""

import resource
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import h5py
import harness
import numpy as np
import pandas as pd

TILES, FEATURES, FOLDS, EPOCHS, RATE = 500, 768, 5, 4, 5e-4
MODEL = {"learner": "attention", "epochs": EPOCHS, "learning_rate": RATE, "dropout": 0}


def write_bags(folder, count):
    """A twentieth of a positive patient's tiles are moved in one direction."""
    from msiscreen.networks.objective import inner_patients

    rng = np.random.default_rng(count)
    direction = rng.choice([-0.5, 0.5], FEATURES).astype("f")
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


def with_torchmil(folder, table, inner):
    import torch
    import torchmetrics
    from tensordict import TensorDict
    from torchmil.data import collate_fn
    from torchmil.models import ABMIL
    from torchmil.utils import Trainer

    bags = {}
    for patient, label in table["label"].items():
        with h5py.File(folder / f"{patient}.h5") as file:
            vectors = torch.from_numpy(file["feats"][:]).float()
        bags[patient] = TensorDict({"X": vectors, "Y": torch.tensor(label)})

    def loader(patients, shuffle=False):
        own = [bags[patient] for patient in patients]
        return torch.utils.data.DataLoader(own, 8, shuffle, collate_fn=collate_fn)

    scores = {}
    for fold in range(FOLDS):
        torch.manual_seed(0)
        project = torch.nn.Sequential(torch.nn.Linear(FEATURES, 256), torch.nn.ReLU())
        model = ABMIL((FEATURES,), att_dim=128, gated=True, feat_ext=project)
        optimizer = torch.optim.AdamW(model.parameters(), RATE, fused=True)
        quiet = {"device": "cpu", "disable_pbar": True, "verbose": False}
        metrics = {"accuracy": torchmetrics.Accuracy(task="binary")}
        trainer = Trainer(model, optimizer, metrics, "loss", "min", **quiet)
        learning = table.index[table["fold"] != fold].difference(inner[fold])
        trainer.train(EPOCHS, loader(learning, True), loader(inner[fold]))
        model = trainer.get_best_model().eval()
        with torch.no_grad():
            for patient in table.index[table["fold"] == fold]:
                scores[patient] = float(model(bags[patient]["X"][None]))
    return pd.Series(scores)


def our_fold(subjects, table, fold):
    from msiscreen.mil.attention import restored
    from msiscreen.mil.batches import read_all
    from msiscreen.mil.fitting import fit_attention
    from msiscreen.study.config.networks import MilModel

    training = {patient: subjects[patient] for patient in table.index[table["fold"] != fold]}
    network = restored(fit_attention(training, MilModel(source=["bags"], **MODEL), 0))
    held_out = table.index[table["fold"] == fold]
    return pd.Series({id_: network.look(read_all(subjects[id_])).logit for id_ in held_out})


def with_library(folder, table):
    import msiscreen.mil.fitting  # noqa: F401 (once, for all workers)
    from msiscreen.features.reading import prepare_features
    from msiscreen.networks.sampling import Subject

    subjects = {}
    for patient, label in table["label"].items():
        (own := folder / "bags" / patient).mkdir(parents=True)
        (record,) = prepare_features([{"file": folder / f"{patient}.h5"}], {}, own)
        subjects[patient] = Subject(label, ((own / record["bag"], record["images"]),))
    with ProcessPoolExecutor(harness.cores(), get_context("fork")) as pool:
        scores = pd.concat(pool.map(partial(our_fold, subjects, table), range(FOLDS)))
    return scores, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6


def rows(folder, large):
    from sklearn.metrics import roc_auc_score

    for count in [500, *[2000] * large]:
        study = folder / str(count)
        table, inner = write_bags(study, count)

        def area(scores, table=table):
            """The mean over the folds, since each has a scale of its own."""
            by_fold = table.assign(score=scores).groupby("fold")
            return np.mean([roc_auc_score(own["label"], own["score"]) for _, own in by_fold])

        theirs = harness.call("mil:with_torchmil", study, table, inner, peer=["torchmil==1.0.2"])
        library = harness.call("mil:with_library", study, table)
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
            yield harness.Row(f"{count:,} bags", through, "torchmil", theirs, ours, 2, answers)


if __name__ == "__main__":
    harness.main(rows)
