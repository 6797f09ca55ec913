import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from msiscreen.ensembles.joining import fit_ensemble, patients_of, predict_ensemble, variants
from msiscreen.evaluation.risk import expit, logit
from msiscreen.study.config.models import Ensemble
from msiscreen.study.fits import load_fit

NOTHING = pd.DataFrame()
METHODS = [
    {"method": "soft"},
    {"method": "soft", "average": "logit"},
    {"method": "hard"},
    {"method": "weighted"},
    {"method": "stack"},
    {"method": "stack", "learner": "mlp", "inner_folds": 2},
]


def members_and_labels(patients=6000, strengths=(1.2, 1.2, 1.2), absent=0.33):
    """Calibrated members that are independent given the label. Only `a` scores everyone."""
    rng = np.random.default_rng(0)
    labels = pd.Series(
        (rng.random(patients) < 0.2).astype(int), [f"P{n:05}" for n in range(patients)]
    )
    members = pd.DataFrame(index=labels.index)
    for name, d in zip("abc", strengths, strict=True):
        members[name] = expit(logit(0.2) + d * (d * (labels - 0.5) + rng.standard_normal(patients)))
    members.loc[rng.random(patients) < absent, ["b", "c"]] = np.nan
    return members, labels


def joined(members, labels, passed=NOTHING, **settings):
    spec = Ensemble.model_validate({"of": list(members), **settings})
    fit = fit_ensemble(members, passed, labels[:1500], spec, teams=[["a"], ["b", "c"]])
    return fit, pd.Series(predict_ensemble(fit, members, passed), members.index)[1500:]


def slope(labels, risks):
    return LogisticRegression(C=1e9).fit(logit(risks)[:, None], labels[risks.index]).coef_.item()


@pytest.mark.parametrize("settings", METHODS, ids=str)
def test_an_ensemble_beats_its_members_and_gives_risks_with_or_without_frames(settings, tmp_path):
    members, labels = members_and_labels()
    fit, risks = joined(members, labels, **settings)
    complete = members["b"].notna()[risks.index]
    assert roc_auc_score(labels[risks.index][complete], risks[complete]) > 0.85
    for group in (risks[complete], risks[~complete]):
        assert slope(labels, group) == pytest.approx(1, abs=0.2)
        assert group.mean() == pytest.approx(0.2, abs=0.035)
    fit.save(tmp_path / "fit")
    again = predict_ensemble(load_fit(tmp_path / "fit"), members[1500:], NOTHING)
    np.testing.assert_allclose(again, risks, rtol=1e-12)


def test_a_soft_vote_keeps_the_order_of_the_mean_probability():
    members, labels = members_and_labels(absent=0)
    _, risks = joined(members, labels, method="soft")
    assert spearmanr(risks, members.mean(axis=1)[1500:]).statistic == pytest.approx(1)


def test_given_weights_are_used():
    members, labels = members_and_labels(absent=0)
    _, risks = joined(members, labels, method="weighted", weights=[5, 1, 2])
    assert spearmanr(risks, members[1500:] @ [5, 1, 2]).statistic == pytest.approx(1)


def test_searched_weights_favour_the_strong_member():
    members, labels = members_and_labels(absent=0)
    members["c"] = members["c"].to_numpy()[::-1]
    weights = joined(members, labels, method="weighted")[0].facts["weights"]
    assert weights[2] < min(weights[:2]) / 3


def test_a_hard_vote_counts_members():
    members, labels = members_and_labels(absent=0)
    fit, risks = joined(members, labels, method="hard")
    counts = (members[1500:] >= fit.facts["cutoffs"]).sum(axis=1)
    assert risks.groupby(counts).nunique().tolist() == [1, 1, 1, 1]
    assert risks.groupby(counts).first().is_monotonic_increasing


def test_a_site_that_lacks_a_modality_altogether_still_gets_risks():
    members, labels = members_and_labels(absent=0)
    members.iloc[1500:, 1:] = np.nan
    assert slope(labels, joined(members, labels, method="soft")[1]) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("method", ["soft", "stack"])
def test_having_had_a_scan_is_no_evidence(method):
    members, labels = members_and_labels(strengths=(0.01, 0.01, 0.01), absent=0)
    scanned = np.random.default_rng(1).random(len(labels)) < np.where(labels, 0.9, 0.3)
    members = members[["a"]].assign(b=np.where(scanned, labels[scanned].mean(), np.nan))
    _, risks = joined(members, labels, method=method)
    assert risks[scanned[1500:]].mean() == pytest.approx(risks[~scanned[1500:]].mean(), abs=0.03)


def test_a_stack_learns_from_columns_passed_through_and_keeps_patients_with_only_those():
    members, labels = members_and_labels(strengths=(0.1, 0.5, 0.1))
    passed = pd.DataFrame(
        {"age": labels * 2 + np.random.default_rng(1).standard_normal(len(labels))}
    )
    _, risks = joined(members[["b"]], labels, passed, method="stack")
    assert roc_auc_score(labels[1500:], risks) > 0.9
    spec = Ensemble(method="stack", of=["b"])
    assert len(patients_of(members, passed, spec)) == len(labels)
    assert len(patients_of(members, NOTHING, spec)) == members["b"].count()


def test_combinations_are_every_set_of_two_or_more():
    spec = Ensemble(method="weighted", of=[*"abcd"], weights=[1, 2, 3, 4], combinations=True)
    found = variants("vote", spec)
    assert len(found) == 2**4 - 1 - 4
    assert (found["vote+b+d"].of, found["vote+b+d"].weights) == (["b", "d"], [2, 4])
