"""Five folds of attention MIL by each tool. Each gives a score for every patient, out of fold."""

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


def in_memory(folder, table):
    import torch

    bags = {}
    for patient in table.index:
        with h5py.File(folder / f"{patient}.h5") as file:
            bags[patient] = torch.from_numpy(file["feats"][:]).float()
    return bags


def with_slideflow(folder, table, inner):
    """Its attention has no gate, which is a little less work."""
    import slideflow.mil
    import torch
    from slideflow.mil.train._fastai import build_learner, train

    vectors, scores = in_memory(folder, table), {}
    bags = np.empty(len(table), object)
    for at, patient in enumerate(table.index):
        bags[at] = vectors[patient]
    settings = {"epochs": EPOCHS, "batch_size": 8, "bag_size": TILES, "weighted_loss": False}
    config = slideflow.mil.mil_config("attention_mil", lr=RATE, **settings)
    for fold in range(FOLDS):
        torch.manual_seed(0)
        is_inner = table.index.isin(inner[fold])
        parts = np.flatnonzero((table["fold"] != fold) & ~is_inner), np.flatnonzero(is_inner)
        labels = table["label"].to_numpy()
        learner, _ = build_learner(config, bags, labels, *parts, np.arange(2), folder, "cpu")
        model = train(learner, config).model.eval()
        with torch.no_grad():
            for patient in table.index[table["fold"] == fold]:
                logits = model(vectors[patient][None], torch.tensor([TILES]))
                scores[patient] = float(logits[0].diff())
    return pd.Series(scores)


def with_torchmil(folder, table, inner):
    import torch
    import torchmetrics
    from tensordict import TensorDict
    from torchmil.data import collate_fn
    from torchmil.models import ABMIL
    from torchmil.utils import Trainer

    bags = {
        patient: TensorDict({"X": vectors, "Y": torch.tensor(table["label"][patient])})
        for patient, vectors in in_memory(folder, table).items()
    }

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
