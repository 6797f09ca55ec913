"""Stacks: a learner on the members' logits, and on any columns passed through."""

import pandas as pd

from msiscreen.evaluation.risk import Floats, logit
from msiscreen.study.config.models import Ensemble, logit_column
from msiscreen.study.fits import StoredFit
from msiscreen.tabular.fitting import fit_rows
from msiscreen.tabular.storage import restored, stored

# Nearer to 0 or 1 than this, one overconfident member would outweigh all others.
MARGIN = 1e-4


def fit_stack(
    members: pd.DataFrame, passed: pd.DataFrame, labels: "pd.Series[int]", spec: Ensemble, seed: int
) -> StoredFit:
    own = members.loc[labels.index, spec.of]
    neutral = {name: float(labels[own[name].notna()].mean()) for name in spec.of}
    rows = stack_rows(own, passed, neutral)
    fit = stored(fit_rows(rows, labels, spec, seed))
    return fit.noting(members=spec.of, neutral=neutral)


def predict_stack(fit: StoredFit, members: pd.DataFrame, passed: pd.DataFrame) -> Floats:
    rows = stack_rows(members[fit.facts["members"]], passed, fit.facts["neutral"])
    return restored(fit).predict(rows)


def stack_rows(
    members: pd.DataFrame, passed: pd.DataFrame, neutral: dict[str, float]
) -> pd.DataFrame:
    """An absent member says what it would of an average patient: the prevalence among its own.

    No column marks the absence, since who had a scan is a habit of one hospital.
    """
    names = [logit_column(str(name)) for name in members]
    logits = pd.DataFrame(logit(members.fillna(neutral), MARGIN), members.index, names)
    return logits.join(passed)
