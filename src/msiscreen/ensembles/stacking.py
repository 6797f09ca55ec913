"""Stacks: a learner on the members' logits, and on any columns passed through."""

import pandas as pd

from msiscreen.evaluation.risk import Floats, logit
from msiscreen.study.config.models import Ensemble
from msiscreen.study.fits import StoredFit
from msiscreen.tabular.fitting import fit_rows
from msiscreen.tabular.storage import restored, stored

# Nearer to 0 or 1 than this, one overconfident member would outweigh all others.
MARGIN = 1e-4


def fit_stack(
    members: pd.DataFrame, passed: pd.DataFrame, labels: "pd.Series[int]", spec: Ensemble, seed: int
) -> StoredFit:
    prevalence = float(labels.mean())
    rows = _rows(members.loc[labels.index, spec.of], passed, prevalence)
    fit = stored(fit_rows(rows, labels, spec, seed))
    return fit.noting(members=spec.of, prevalence=prevalence)


def predict_stack(fit: StoredFit, members: pd.DataFrame, passed: pd.DataFrame) -> Floats:
    rows = _rows(members[fit.facts["members"]], passed, fit.facts["prevalence"])
    return restored(fit).predict(rows)


def _rows(members: pd.DataFrame, passed: pd.DataFrame, prevalence: float) -> pd.DataFrame:
    """An absent member says what is known without it: the prevalence.

    No column marks the absence, since who had a scan is a habit of one hospital.
    """
    names = [f"logit({name})" for name in members]
    logits = pd.DataFrame(logit(members.fillna(prevalence), MARGIN), members.index, names)
    return logits.join(passed)
