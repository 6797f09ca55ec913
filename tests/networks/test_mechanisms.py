"""Each mechanism of fine-tuning, against the same network without it."""

import numpy as np
import pytest
from synthetic_bags import area, write_patients

from msiscreen.evaluation.risk import expit
from msiscreen.networks.finetuning import fine_tune
from msiscreen.networks.inference import Runner
from msiscreen.networks.pooling import branch_logit, pool
from msiscreen.study.config.networks import NetworkModel


def noise(rng, count=2, views=1):
    return rng.integers(60, 140, (count, 32 * views, 32, 3), np.uint8)


def tuned(start, patients, is_parent=False, **settings):
    quick = {"epochs": 4, "batch_size": 16, "learning_rate": 0.003, "augment": "none"}
    spec = NetworkModel(source=["any"], network="any", precision="float32", **quick | settings)
    return fine_tune(start, patients, spec, 0, is_parent=is_parent)


def logits_by(fit):
    """With the branch's."""
    runner = Runner.load(fit, "float32")
    return lambda one: runner.logits(one.bags[0][0]) + branch_logit(fit.facts["branch"], one.values)


def area_of(fit, patients):
    logits = logits_by(fit)
    return area(patients, lambda one: pool(logits(one), **fit.facts["pooling"]))


@pytest.mark.parametrize("relabel", ["hard", "soft"])
def test_a_second_round_clears_the_images_that_show_nothing(tiny, tmp_path, relabel):
    def draw(label, rng):
        images = noise(rng, 4)
        images[0, ..., 0] += 70 * label
        return images, {}

    patients, new = (write_patients(tmp_path, 40, draw, seed) for seed in (0, 1))
    once, twice = (
        np.mean([expit(logits(one)) for one in new.values() if one.label], axis=0)
        for logits in (
            logits_by(tuned(tiny, patients, relabel=own, epochs=6, batch_size=8))
            for own in ("none", relabel)
        )
    )
    print(once, twice)
    assert twice[0] > 0.7
    assert twice[1:].mean() < 0.8 * once[1:].mean()


def test_a_network_sees_the_wider_views_and_tells_them_apart(tiny, tmp_path):
    def draw(label, rng):
        images = noise(rng, views=3)
        # Every patient has one red view, so that only its place tells.
        images[:, 32 * (1 + label) : 32 * (2 + label), :, 0] += 70
        return images, {}

    patients, new = (write_patients(tmp_path, 30, draw, seed) for seed in (0, 1))
    assert area_of(tuned(tiny, patients, augment="both"), new) > 0.95
    (vectors,) = Runner.load(tiny, "float32").outputs(new["1-0"].bags[0][0])
    assert vectors.shape == (2, 3 * 96)


def test_a_clinical_branch_finds_what_the_images_do_not_show(tiny, tmp_path):
    def draw(label, rng):
        return noise(rng, 1), {"values": (3 * label - 1.5 + rng.normal(), rng.normal())}

    patients, new = (write_patients(tmp_path, 80, draw, seed) for seed in (0, 1))
    fit = tuned(tiny, patients)
    assert area_of(fit, new) > 0.9
    assert area_of(fit.noting(branch=[]), new) < 0.7


def test_the_adversary_removes_a_planted_site_shortcut(tiny, tmp_path):
    def drawing(agreement):
        def draw(label, rng):
            site = label if rng.random() < agreement else 1 - label
            tint = np.array([14 * label + rng.normal(0, 7) + 30, 0, 70 * site])
            return noise(rng, 1) + tint.astype(np.uint8), {"group": "AB"[site]}

        return draw

    patients = write_patients(tmp_path, 200, drawing(0.9))
    elsewhere = write_patients(tmp_path, 100, drawing(0.1), seed=1)
    plain, opposed = (
        area_of(tuned(tiny, patients, epochs=6, unlearn=column), elsewhere)
        for column in (None, "site")
    )
    print(plain, opposed)
    assert opposed > max(0.85, plain + 0.15)


def test_going_on_from_a_parent_keeps_what_it_learnt(tiny, patients):
    parent, few = tuned(tiny, patients), dict(list(patients.items())[:12])
    child = tuned(parent, few, is_parent=True, epochs=1, learning_rate=1e-9, freeze=1)
    before, after = (logits_by(fit)(patients["P30"]) for fit in (parent, child))
    np.testing.assert_allclose(after, before, atol=1e-4)
    assert (before > 0.5).all()
