"""Trains the tissue classifier on a bag of labelled tiles, and picks tiles with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from msiscreen.evaluation.ranking import Labels
from msiscreen.networks.backbones import Network, restored
from msiscreen.networks.descent import Task, descend
from msiscreen.networks.hardware import Hardware
from msiscreen.networks.inference import Runner
from msiscreen.networks.sampling import Pairs, Sampler, Subject
from msiscreen.networks.training import image_losses
from msiscreen.study.bags import Image, read_items
from msiscreen.study.config.histology import Tissue
from msiscreen.study.fits import StoredFit
from msiscreen.study.progress import Progress

FOLDS = 5
# The inverse penalty on z-scored embeddings. Being fixed, it needs no nested folds.
PROBE_C = 0.1


@dataclass(frozen=True)
class LabelledTiles:
    bag: Path
    labels: Labels


def train_tissue_classifier(
    start: StoredFit,
    tiles: LabelledTiles,
    validation: LabelledTiles | None,
    classes: Sequence[str],
    spec: Tissue,
    workspace: Path | None = None,
) -> StoredFit:
    """Its `confusion` counts tiles that the classifier which called them had not learnt from."""
    from sklearn.model_selection import StratifiedKFold

    torch.manual_seed(0)
    hardware, y = Hardware.choose(spec.precision), tiles.labels
    network = restored(start)
    features = _outputs(network, hardware, tiles)
    splitter = StratifiedKFold(min(FOLDS, np.bincount(y).min()), shuffle=True, random_state=0)
    splits = list(splitter.split(y, y))
    holds_out = spec.epochs > 0 and validation is None
    learning, held = splits[0] if holds_out else (np.arange(len(y)), np.arange(0))
    weight, bias = _probe(features[learning], y[learning], spec)
    network.new_head(torch.from_numpy(bias), torch.from_numpy(weight))
    if spec.epochs:
        subjects = [Subject(int(y[at]), ((tiles.bag, 1),), first=int(at)) for at in learning]
        _fine_tune(network, subjects, spec, workspace and workspace / "tissue")
    if validation:
        measured, truth = "validation tiles", validation.labels
        called = _outputs(network, hardware, validation).argmax(axis=1)
    elif holds_out:
        measured, truth = "held-out tiles", y[held]
        called = _outputs(network, hardware, tiles, held).argmax(axis=1)
    else:
        measured, truth, called = "tiles in cross-validation", y, np.empty_like(y)
        for learning, held in splits:
            weight, bias = _probe(features[learning], y[learning], spec)
            called[held] = (features[held] @ weight.T + bias).argmax(axis=1)
    confusion = np.zeros((len(classes),) * 2, int)
    np.add.at(confusion, (truth, called), 1)
    facts = {"classes": list(classes), "confusion": confusion.tolist(), "measured_on": measured}
    return network.stored(facts)


def _fine_tune(
    network: Network, tiles: Sequence[Subject], spec: Tissue, checkpoint: Path | None
) -> None:
    hardware, sampler = Hardware.choose(spec.precision, training=True), Sampler(tiles, 1, 0)
    weights = _class_weights(np.array([tile.label for tile in tiles]), spec)
    by_class = torch.from_numpy(weights).float().to(hardware.device)

    def loss(logits: torch.Tensor, pairs: Pairs) -> torch.Tensor:
        labels = torch.tensor([tiles[at].label for at in pairs[:, 0]], device=logits.device)
        return torch.nn.functional.cross_entropy(logits, labels, by_class)

    losses = image_losses(network, sampler, loss, spec, hardware)
    task = Task(network, network.head_parameters(), sampler.steps(spec.batch_size), losses, None)
    descend(task, spec, hardware, 0, checkpoint)


def _class_weights(labels: Labels, spec: Tissue) -> NDArray[np.float64]:
    counts = np.bincount(labels)
    return np.asarray((counts.mean() / counts) ** (spec.imbalance == "weights"))


class TilePicker:
    """Says which tiles of a batch the classifier puts in one of the wanted classes."""

    def __init__(self, fit: StoredFit, wanted: Sequence[str], precision: str) -> None:
        self._runner = Runner.load(fit, precision)
        self._wanted = np.isin(fit.facts["classes"], wanted)

    def __call__(self, tiles: Image) -> NDArray[np.bool_]:
        logits = self._runner.hardware.infer(self._runner.network, np.array(tiles))
        return np.asarray(self._wanted[logits.argmax(axis=1)])


def _outputs(
    network: Network, hardware: Hardware, tiles: LabelledTiles, which: Any = None
) -> NDArray[np.float32]:
    which = np.arange(len(tiles.labels)) if which is None else which
    batches = np.array_split(which, -(-len(which) // 64))
    runner, progress, outputs = Runner(network, hardware), Progress("batches", len(batches)), []
    for batch in batches:
        outputs.append(hardware.infer(runner.network, read_items(tiles.bag, batch.tolist())))
        progress.advance()
    return np.concatenate(outputs)


def _probe(
    features: NDArray[np.float32], labels: Labels, spec: Tissue
) -> tuple[NDArray[Any], NDArray[Any]]:
    """A logistic regression on z-scores, as the weights and biases of a layer on raw features."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(features)
    model = LogisticRegression(C=PROBE_C, max_iter=1000)
    model.fit(scaler.transform(features), labels, _class_weights(labels, spec)[labels])
    weight = model.coef_ / scaler.scale_
    bias = model.intercept_ - weight @ scaler.mean_
    if len(weight) == 1:
        return np.vstack([-weight, weight]) / 2, np.hstack([-bias, bias]) / 2
    return weight, bias
