"""Learners on a summary of a patient's image scores: Cao et al.'s histogram and bag of words."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from msiscreen.evaluation.risk import Floats
from msiscreen.study.config.learning import SummaryModel
from msiscreen.study.fits import StoredFit
from msiscreen.tabular.fitting import fit_rows
from msiscreen.tabular.storage import restored, stored


def histograms(scores: Mapping[str, Floats], bins: int) -> pd.DataFrame:
    """For each patient, the share of images whose score is in each bin."""
    # Nine digits, as a table of image scores has them.
    shares = [np.histogram(own.round(9), bins, (0, 1))[0] / len(own) for own in scores.values()]
    names = [f"score {at / bins:.3g} to {(at + 1) / bins:.3g}" for at in range(bins)]
    return pd.DataFrame(np.reshape(shares, (-1, bins)), pd.Index(list(scores), dtype=object), names)


def fit_summary(
    scores: Mapping[str, Floats], labels: "pd.Series[int]", spec: SummaryModel, seed: int
) -> StoredFit:
    """Fit to the patients in `labels`, whose image scores must be out of fold."""
    rows = histograms({patient: scores[patient] for patient in labels.index}, spec.bins)
    rarity = np.log((1 + len(rows)) / (1 + (rows > 0).sum())) + 1
    idf = rarity.tolist() if spec.summary == "words" else None
    return stored(fit_rows(weighted(rows, idf), labels, spec, seed)).noting(bins=spec.bins, idf=idf)


def weighted(rows: pd.DataFrame, idf: list[float] | None) -> pd.DataFrame:
    """With `idf`, TF-IDF weights of unit length."""
    if idf is None:
        return rows
    words = rows * np.array(idf)
    return words.div(np.linalg.norm(words, axis=1), axis=0)


def predict_summary(fit: StoredFit, scores: Mapping[str, Floats]) -> Floats:
    return restored(fit).predict(weighted(histograms(scores, fit.facts["bins"]), fit.facts["idf"]))
