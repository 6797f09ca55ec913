"""Synthetic predictions, and small synthetic studies of imported scores."""

import numpy as np
import pandas as pd
from scipy.special import expit


def predictions(n=300, strengths=(1.5,), test=0.3, seed=0, prevalence=0.3):
    """Models `m0`, `m1`, … whose probabilities are true risks. Each is `strength` SDs apart."""
    rng = np.random.default_rng(seed)
    labels, is_cv = (rng.random(n) < prevalence).astype(float), np.arange(n) >= test * n
    patients = pd.DataFrame(
        {
            "patient": [f"PT{at:05}" for at in range(n)],
            "split": np.where(is_cv, "cv", "test"),
            "fold": np.where(is_cv, (np.arange(n) % 5).astype(str), ""),
            "label": labels,
        }
    )
    base = np.log(prevalence / (1 - prevalence))
    logits = [base + gap * (rng.normal(size=n) + gap * (labels - 0.5)) for gap in strengths]
    tables = [
        patients.assign(model=f"m{at}", probability=expit(own)) for at, own in enumerate(logits)
    ]
    return pd.concat(tables, ignore_index=True)


def write_patients(study, n=160, seed=0, **columns):
    """One table with the label, clinical columns and scores. Gives a config that reads it."""
    rng = np.random.default_rng(seed)
    labels = np.arange(n) % 5 < 2
    table = pd.DataFrame(
        {
            "patient": [f"PT{at:05}" for at in range(n)],
            "msi": np.where(labels, "MSI-H", "MSS"),
            "hospital": rng.choice(["North", "South", "East", "West"], n),
            "age": (rng.normal(62, 11, n) + 6 * labels).round(),
            "sex": rng.choice(["female", "male"], n),
            "score": (40 * rng.normal(size=n) + 70 * labels).round(3),
        }
    )
    table.assign(**columns).to_csv(study / "secret_table.csv", index=False)
    return {
        "patients": "secret_table.csv",
        "targets": {"msi": {"column": "msi", "positive": ["MSI-H"], "negative": ["MSS"]}},
        "split": {"folds": 3},
        "models": {"vendor": {"scores": "secret_table.csv", "trained_on": "other_patients"}},
    }
