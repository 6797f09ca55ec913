"""Attention on synthetic embeddings, and each mechanism against the same model without it."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from synthetic_bags import area, write_patients

from msiscreen.evaluation.risk import RiskMap
from msiscreen.mil.attention import AttentionNetwork, restored
from msiscreen.mil.batches import read_all, read_some
from msiscreen.mil.fitting import fit_attention
from msiscreen.networks.sampling import Subject
from msiscreen.study.config.networks import MIL_LEARNERS, MilModel
from msiscreen.study.errors import StudyError

WIDTH = 16


def fitted(patients, parent=None, **settings):
    quick = {"learner": "attention", "width": 32, "learning_rate": 0.01, "precision": "float32"}
    spec = MilModel(source=["any"], **quick | {"epochs": 12} | settings)
    return fit_attention(patients, spec, 0, parent=parent)


def area_of(fit, patients):
    network = restored(fit)
    return area(patients, lambda one: network.look(read_all(one)).logit)


def noise(rng, count):
    return rng.standard_normal((count, WIDTH), np.float32)


def needle(label, rng):
    """Five of a positive patient's 100 tiles stand out. Each patient has a stain of their own."""
    vectors = noise(rng, 100) + 0.3 * noise(rng, 1)
    vectors[:5, :4] += 2.5 * label
    return vectors, {}


@pytest.fixture(scope="module")
def needles(tmp_path_factory):
    return [write_patients(tmp_path_factory.mktemp("bags"), 120, needle, seed) for seed in (0, 1)]


@pytest.mark.parametrize("learner", MIL_LEARNERS)
def test_attention_finds_a_signal_in_5_percent_of_tiles_where_the_mean_does_worse(needles, learner):
    patients, new = needles
    fit = fitted(patients, learner=learner)
    means = [read_all(one).mean(axis=0) for one in patients.values()]
    linear = LogisticRegression().fit(means, [one.label for one in patients.values()])
    by_mean = area(new, lambda one: linear.decision_function(read_all(one).mean(axis=0)[None])[0])
    print(area_of(fit, new), by_mean)
    assert area_of(fit, new) > max(0.95, by_mean + 0.15)
    looks = [restored(fit).look(read_all(one)) for one in new.values()]
    assert np.mean([look.attention[:5].sum() for look in looks[1::2]]) > 0.4
    risks = RiskMap(**fit.facts["risk"])([look.logit for look in looks])
    assert risks.mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("layers", MIL_LEARNERS.values())
def test_a_logit_depends_on_neither_the_batch_nor_the_order_of_tiles(layers):
    torch.manual_seed(0)
    network, rng = AttentionNetwork(WIDTH, 8, layers).eval(), np.random.default_rng(0)
    bags = [noise(rng, count) for count in (1, 7, 30)]
    together = network.classify(network(torch.from_numpy(np.vstack(bags)), [1, 7, 30]))[:, 0]
    alone = [network.look(rng.permutation(bag)).logit for bag in bags]
    np.testing.assert_allclose(together.detach(), alone, atol=1e-5)


def test_gated_attention_follows_the_formula_of_ilse_et_al():
    torch.manual_seed(0)
    network, bag = AttentionNetwork(WIDTH, 8, 0), noise(np.random.default_rng(0), 9)
    own = {name: value.numpy() for name, value in network.state_dict().items()}
    h = np.maximum(bag @ own["project.weight"].T + own["project.bias"], 0)
    v, u = np.split(h @ own["gates.weight"].T + own["gates.bias"], 2, axis=1)
    a = np.exp((np.tanh(v) / (1 + np.exp(-u))) @ own["weigh.weight"][0])
    logit = a / a.sum() @ h @ own["classify.weight"][0] + own["classify.bias"][0]
    assert network.look(bag).logit == pytest.approx(logit, abs=1e-5)


def test_the_same_patients_in_any_order_give_the_same_weights(needles):
    some = dict(list(needles[0].items())[:20])
    assert fitted(some, epochs=2) == fitted(dict(reversed(some.items())), epochs=2)


def test_inner_patients_change_no_weight(needles, tmp_path):
    from msiscreen.networks.objective import inner_patients

    some = dict(list(needles[0].items())[:30])
    inner = inner_patients({id_: one.label for id_, one in some.items()}, 0.2, 0)
    other = some | {id_: replace(some[id_], bags=needles[1]["1-0"].bags) for id_ in inner}
    one, two = (fitted(own, epochs=1) for own in (some, other))
    assert one.parts == two.parts
    assert one.facts["risk"] != two.facts["risk"]


def test_the_adversary_removes_a_planted_site_shortcut(tmp_path):
    def drawing(agreement):
        def draw(label, rng):
            site, vectors = label if rng.random() < agreement else 1 - label, noise(rng, 4)
            vectors[:, 0] += 1.2 * label
            vectors[:, 1:4] += 3 * site
            return vectors, {"group": "AB"[site]}

        return draw

    patients = write_patients(tmp_path, 300, drawing(0.9))
    elsewhere = write_patients(tmp_path, 200, drawing(0.1), seed=1)
    plain, headless, opposed = (
        fitted(patients, batch_size=32, **own)
        for own in ({}, {"unlearn": "site", "unlearn_weight": 1e-9}, {"unlearn": "site"})
    )
    print([area_of(fit, elsewhere) for fit in (plain, headless, opposed)])
    assert area_of(opposed, elsewhere) > max(0.75, area_of(plain, elsewhere) + 0.3)

    def site_gap(fit):
        """How far apart the sites' negative patients are represented, in units of their spread."""
        some = [one for one in elsewhere.values() if not one.label]
        vectors = torch.from_numpy(np.vstack([read_all(one) for one in some]))
        pooled = restored(fit)(vectors, [4] * len(some)).detach().numpy()
        a, b = (pooled[[one.group == site for one in some]] for site in "AB")
        return np.linalg.norm(a.mean(axis=0) - b.mean(axis=0)) / np.linalg.norm(b.std(axis=0))

    print(site_gap(opposed), site_gap(headless))
    assert site_gap(opposed) < site_gap(headless) / 2
    with pytest.raises(StudyError, match="1 values of 'site'"):
        fitted({id_: replace(one, group="A") for id_, one in patients.items()}, unlearn="site")


def test_pretraining_learns_the_label_from_the_representation_of_the_values(tmp_path):
    """The label is a noisy sign of a level that the values measure well."""

    def draw(label, rng):
        level, vectors = label - 0.5 + rng.normal(0, 0.5), noise(rng, 1).repeat(2, axis=0)
        vectors[:, 0] = vectors[:, 1:5].sum(axis=1) / 2 + level
        values = level * np.arange(1, 7) + rng.normal(0, 0.1, 6)
        return vectors, {"values": tuple(np.where(rng.random(6) < 0.1, np.nan, values))}

    patients, new = write_patients(tmp_path, 100, draw), write_patients(tmp_path, 200, draw, 1)
    rows = np.random.default_rng(0).permutation([one.values for one in patients.values()])
    mixed = {
        id_: replace(patients[id_], values=tuple(row))
        for id_, row in zip(patients, rows, strict=True)
    }
    true, shuffled, without = (
        area_of(fitted(own, pretrain=table, epochs=30, patience=30), new)
        for own, table in ((patients, "genes"), (mixed, "genes"), (patients, None))
    )
    print(true, shuffled, without)
    assert true > max(0.8, shuffled + 0.1, without + 0.05)


def test_transfer_helps_on_a_shifted_site(tmp_path):
    def drawing(feature):
        def draw(label, rng):
            vectors = noise(rng, 8)
            vectors[:, [0, feature]] += label * np.array([0.3, 1.5])
            return vectors, {}

        return draw

    parent = fitted(write_patients(tmp_path, 80, drawing(1)), epochs=6)
    share, rest = (write_patients(tmp_path, n, drawing(2), seed) for seed, n in ((1, 60), (2, 100)))
    tuned = fitted(share, parent, epochs=20)
    print(area_of(tuned, rest), area_of(parent, rest))
    assert area_of(tuned, rest) > max(0.9, area_of(parent, rest) + 0.15)


def test_a_sample_of_a_large_bag_is_fair_and_reads_little(tmp_path):
    def draw(label, rng):
        return np.repeat(
            np.arange(20_000 * label, 20_000 * (label + 1), dtype="f")[:, None], 64, 1
        ), {}

    both = Subject(0, sum((one.bags for one in write_patients(tmp_path, 2, draw).values()), ()))
    tracemalloc.start()
    drawn = read_some(both, 500, np.random.default_rng(0))[:, 0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(set(drawn)) == 500
    assert drawn.mean() == pytest.approx(20_000, rel=0.08)
    assert peak < 20_000 * 64 * 4 / 4
