"""Tables for the selectors' tests: synthetic ones, and the rows behind R's reference values."""

import json

import numpy as np
import pandas as pd
from scipy.special import expit
from shared_data import DATA

TERMS = ["age", "sex", "side", "stage", "mucinous"]


def synthetic(seed=0, patients=120, columns=30):
    """Correlated z-scores and a label that the first three columns explain."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(patients, columns))
    X += 0.4 * rng.normal(size=(patients, 3)) @ rng.normal(size=(3, columns))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    return X, (rng.random(patients) < expit(X[:, :3] @ [2, -1.5, 1] - 0.7)).astype(int)


def from_r(key):
    return json.loads((DATA / "reference" / "r.json").read_text())[key]


def training_rows():
    rows = pd.read_csv(DATA / "clinical" / "cohorts.csv").dropna().query("cohort == 'TCGA'")
    return rows.assign(y=rows.msi == "MSI-H")


def encoded(rows, terms):
    """Z-scores with a column for every level, and each column's term."""
    table = pd.get_dummies(rows[terms], prefix_sep="=", dtype=float)
    groups = np.array([terms.index(name.split("=")[0]) for name in table])
    return ((table - table.mean()) / table.std()).to_numpy(), groups
