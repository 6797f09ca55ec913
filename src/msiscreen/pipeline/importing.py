"""Jobs that map imported scores to risks in every fold, and score patients with the stored maps."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from msiscreen.evaluation.risk import Floats, RiskMap, fit_risk_map, logit
from msiscreen.study import folds
from msiscreen.study.fits import StoredFit, load_fit
from msiscreen.study.outputs import as_written, write_csv

# Nearer to 0 or 1 than this, a few overconfident scores would set the whole map.
MARGIN = 1e-3


def fit_scores(scores: "pd.Series[float]", labels: "pd.Series[int]") -> StoredFit:
    own = np.asarray(scores[labels.index], np.float64)
    are_shares = bool(((own >= 0) & (own <= 1)).all())
    risk = fit_risk_map(_unbounded(own, are_shares), labels)
    return StoredFit({"are_shares": are_shares, "risk": asdict(risk)})


def predict_scores(fit: StoredFit, scores: Floats) -> Floats:
    return RiskMap(**fit.facts["risk"])(_unbounded(scores, fit.facts["are_shares"]))


def _unbounded(scores: Floats, are_shares: bool) -> Floats:
    """Shares as logits. It stays strictly increasing for a later score outside 0 to 1."""
    inside = np.clip(scores, 0, 1)
    return logit(inside, MARGIN) + scores - inside if are_shares else scores


def fit_imported(scores: "pd.Series[float]", patients: Path, folder: Path) -> None:
    assigned = folds.read_patients(patients)
    for name in folds.fit_names(assigned):
        labels = folds.training_labels(assigned, name, scores.index)
        folds.require_both_classes(labels, "This model")
        fit_scores(scores, labels).save(folder / f"{name}.fit")


def score_imported(
    model: str, scores: "pd.Series[float]", patients: Path, fits: Path, out: Path
) -> None:
    def score(fit: str, chosen: pd.Index) -> Floats:
        return predict_scores(load_fit(fits / f"{fit}.fit"), np.asarray(scores[chosen], np.float64))

    table = folds.predict_all(model, folds.read_patients(patients), scores.index, score)
    # Rounding the scores could tie them, so they alone keep every digit.
    rounded = as_written(table["probability"])
    write_csv(table.assign(probability=rounded).join(scores, on="patient"), out, digits=None)
