"""Synthetic tables for the tests of learners and ensembles."""

import numpy as np
import pandas as pd

from msiscreen.evaluation.risk import expit


def clinical_table(patients, seed=0):
    """Rows with gaps, categories and a yes/no number, and labels at a prevalence near a fifth."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "age": rng.normal(65, 10, patients),
            "cea": rng.lognormal(1, 1, patients),
            "smoker": (rng.random(patients) < 0.15).astype(float),
            "side": rng.choice(["left", "right", "rectum"], patients).astype(object),
        },
        index=pd.Index([f"P{number:05}" for number in range(patients)], name="patient"),
    )
    risk = expit(-2.6 - 0.11 * (rows["age"] - 65) + 1.9 * (rows["side"] == "right"))
    labels = pd.Series((rng.random(patients) < risk).astype(int), rows.index)
    return rows.mask(rng.random(rows.shape) < 0.05), labels


def wide_table(patients, columns, informative, seed=0):
    rng = np.random.default_rng(seed)
    labels = pd.Series(np.arange(patients) % 2, [f"P{number:05}" for number in range(patients)])
    values = rng.standard_normal((patients, columns))
    values[:, :informative] += labels.to_numpy()[:, None]
    return pd.DataFrame(values, labels.index).add_prefix("f"), labels
