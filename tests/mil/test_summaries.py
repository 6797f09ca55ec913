import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score

from msiscreen.mil.summaries import fit_summary, histograms, predict_summary, weighted
from msiscreen.study.config.learning import SummaryModel


@pytest.fixture(scope="module")
def cohort():
    """Both classes score 0.5 on average, but a positive patient's images lie at the two ends."""
    rng = np.random.default_rng(0)
    labels = pd.Series(np.arange(160) % 2, [f"P{number}" for number in range(160)])
    return {id_: rng.beta(*[0.7 if label else 3] * 2, 20) for id_, label in labels.items()}, labels


@pytest.mark.parametrize(
    ("summary", "learner"), [("histogram", "xgboost"), ("words", "naive_bayes")]
)
def test_a_summary_finds_what_the_mean_score_hides(cohort, summary, learner):
    scores, labels = cohort
    spec = SummaryModel(image_scores="any", summary=summary, learner=learner, inner_folds=2)
    new = {id_: scores[id_] for id_ in labels.index[80:]}
    risks = predict_summary(fit_summary(scores, labels[:80], spec, 0), new)
    assert roc_auc_score(labels[80:], risks) > 0.95
    assert roc_auc_score(labels[80:], [own.mean() for own in new.values()]) < 0.65


def test_words_are_weighted_as_scikit_learn_does_from_training_patients_alone(cohort):
    scores, labels = cohort
    spec = SummaryModel(image_scores="any", summary="words", bins=20, grid={"C": [1]})
    idf = fit_summary(scores, labels[:80], spec, 0).facts["idf"]
    texts = [" ".join(f"w{int(20 * score):02}" for score in own) for own in scores.values()]
    expected = TfidfVectorizer().fit(texts[:80]).transform(texts).toarray()
    np.testing.assert_allclose(weighted(histograms(scores, 20), idf), expected)
