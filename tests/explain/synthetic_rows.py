"""A synthetic table whose label follows age and side, and learners fitted to it."""

import numpy as np
import pandas as pd

from msiscreen.ensembles.stacking import fit_stack
from msiscreen.evaluation.risk import expit
from msiscreen.explain.variables import Reading
from msiscreen.study.config.models import Ensemble, Learning
from msiscreen.tabular.fitting import fit_rows
from msiscreen.tabular.storage import restored


def table(patients=120, noise=0, seed=0):
    rng = np.random.default_rng(seed)
    index = pd.Index([f"ID-{number:03d}" for number in range(patients)], name="patient")
    rows = pd.DataFrame(
        {
            "age": rng.normal(65, 10, patients).round(),
            "cea": rng.lognormal(1, 1, patients).round(1),
            "side": pd.Series(rng.choice(["Left", "Right", "Rectum"], patients), index, object),
            **{f"noise{number}": rng.normal(size=patients) for number in range(noise)},
        },
        index,
    )
    risk = expit((rows["age"] - 65) / 5 + 3 * (rows["side"] == "Right") - 1.5)
    return rows, pd.Series((rng.random(patients) < risk).astype(int), index)


def fitted(rows, labels, **settings):
    return Reading(fit_rows(rows, labels, Learning(inner_folds=2, **settings), 0), rows)


def members_of(labels):
    """Two members' risks. The second lacks every third patient."""
    noise = np.random.default_rng(1).normal(size=(len(labels), 2))
    risks = pd.DataFrame(expit(noise + labels.to_numpy()[:, None] - 1), labels.index, ["he", "ct"])
    risks.iloc[::3, 1] = np.nan
    return risks


def stacked(members, rows, labels, imported=None, **settings):
    spec = Ensemble(method="stack", of=list(members), inner_folds=2, **settings)
    fit = fit_stack(members, rows, labels, spec, 0)
    return fit, Reading.of_stack(restored(fit), members, rows, imported)
