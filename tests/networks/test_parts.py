from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn import metrics
from torchvision.ops import sigmoid_focal_loss

from msiscreen.evaluation.risk import expit, logit
from msiscreen.networks import losses
from msiscreen.networks.augmentation import augmented
from msiscreen.networks.pooling import pool
from msiscreen.networks.sampling import Sampler, Subject
from msiscreen.study.config.networks import AUGMENTATIONS
from msiscreen.study.names import LOSSES, resolve

IMAGE = np.random.default_rng(0).integers(40, 220, (32, 32, 3), np.uint8)


def test_focal_loss_is_torchvisions():
    logits, labels = torch.linspace(-4, 4, 50), (torch.arange(50) % 3 == 0).float()
    expected = sigmoid_focal_loss(logits, labels, alpha=-1, reduction="mean")
    assert losses.focal(logits, labels, torch.ones(50)) == pytest.approx(expected)


def test_soft_losses_of_certain_calls_are_the_hard_measures():
    rng = np.random.default_rng(0)
    truth = rng.random(20000) < 0.3
    called = np.where(rng.random(20000) < 0.8, truth, ~truth)
    batch = torch.tensor(60.0 * called - 30), torch.tensor(truth * 1.0), torch.ones(20000)
    (_, false_alarms), (misses, hits) = metrics.confusion_matrix(truth, called)
    tversky = 1 - hits / (hits + 0.3 * false_alarms + 0.7 * misses)
    shortfall = (
        1 - (metrics.precision_score(truth, called) + metrics.recall_score(truth, called)) / 2
    )
    assert losses.tversky(*batch) == pytest.approx(tversky, abs=1e-3)
    assert losses.focal_tversky(*batch) == pytest.approx(tversky**0.75, abs=1e-3)
    assert losses.soft_fbeta(*batch) == pytest.approx(
        1 - metrics.fbeta_score(truth, called, beta=2), abs=1e-3
    )
    assert losses.soft_precision_recall(*batch) - losses.bce(*batch) == pytest.approx(
        shortfall, abs=1e-3
    )


@pytest.mark.parametrize("name", LOSSES)
def test_a_batch_with_no_positive_pushes_scores_down(name):
    logits = torch.zeros(8, requires_grad=True)
    resolve(LOSSES[name])(logits, torch.zeros(8), torch.ones(8)).backward()
    assert (logits.grad > 0).all()


@pytest.mark.parametrize(
    ("pooling", "expected"), [("mean", 0.4), ("median", 0.3), ("top_k", 0.65), ("majority", 0.74)]
)
def test_image_scores_pool_to_the_patient(pooling, expected):
    pooled = pool(logit([0.1, 0.2, 0.4, 0.9]), pooling, k=2, prior=float(logit(0.15)))
    assert expit(pooled) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", AUGMENTATIONS)
def test_each_augmentation_is_seeded_varies_and_leaves_the_stored_image_alone(name):
    stored = IMAGE.copy()
    one, other = (
        [augmented(stored, [name], np.random.default_rng(s)) for s in range(30)] for _ in "ab"
    )
    np.testing.assert_array_equal(one, other)
    np.testing.assert_array_equal(stored, IMAGE)
    assert len({image.tobytes() for image in one}) > 3
    assert np.mean(one) == pytest.approx(IMAGE.mean(), rel=0.08)


def test_flips_move_pixels_and_change_none():
    flips = {IMAGE[::down, ::across].tobytes() for down in (1, -1) for across in (1, -1)}
    assert {
        augmented(IMAGE, ["flip"], np.random.default_rng(s)).tobytes() for s in range(40)
    } == flips


def test_a_patient_with_many_images_weighs_as_one_with_few_and_all_images_come_in_turn():
    sampler = Sampler([Subject(0, ((Path("bag"), size),)) for size in (1, 4, 40)], None, seed=0)
    epochs = [sampler.draw(epoch) for epoch in range(10)]
    assert all(Counter(pairs[:, 0]) == {0: 4, 1: 4, 2: 4} for pairs in epochs)
    assert len(np.unique(np.concatenate(epochs), axis=0)) == 45


def test_workers_change_no_batch(patients):
    sampler = Sampler(list(patients.values()), None, seed=0)

    def augment(image, label, rng):
        return augmented(image, AUGMENTATIONS, rng)

    alone, helped = (list(sampler.batches(0, 7, augment, workers)) for workers in (0, 3))
    assert min(len(labels) for _, labels in alone) > 1
    for one, other in zip(alone, helped, strict=True):
        np.testing.assert_equal(one, other)
