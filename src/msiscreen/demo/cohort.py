"""A synthetic cohort. Each modality sees the label, a shared trait, and noise of its own."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from msiscreen.evaluation.risk import Floats, expit

STAINS = ["MLH1", "MSH2", "MSH6", "PMS2"]
PREVALENCE = 0.25
# The histology paper's other biomarkers: the words for yes and no, and how each goes with MSI.
MARKERS = {
    "hypermutated": ("yes", "no", 6),
    "cimp": ("high", "low", 3),
    "cin": ("CIN", "GS", -3),
    "braf": ("mutated", "wild-type", 3),
    "tp53": ("mutated", "wild-type", -2),
}


def signal(cohort: pd.DataFrame, strength: float, rng: Generator) -> Floats:
    """About standard normal within a class, and `strength` higher in positive patients."""
    noise = 0.4 * cohort["trait"].to_numpy() + 0.92 * rng.standard_normal(len(cohort))
    return np.asarray(strength * (cohort["truth"].to_numpy() - PREVALENCE) + noise)


def draw_cohort(size: int, rng: Generator) -> pd.DataFrame:
    """The hospital's table, with the hidden `truth` and `trait` as two more columns."""
    truth = rng.permutation(np.arange(size) < round(PREVALENCE * size))
    cohort = pd.DataFrame(
        {
            "patient": [f"P{number}" for number in range(1, size + 1)],
            "hospital": rng.choice(["North", "South", "Harbour"], size, p=[0.42, 0.33, 0.25]),
            "truth": truth,
            "trait": rng.standard_normal(size),
        }
    )
    risk = signal(cohort, 1.5, rng)

    def reading(slope: float) -> Floats:
        return np.asarray(slope * risk + np.sqrt(1 - slope**2) * rng.standard_normal(size))

    cohort["age"] = np.clip(65 - 10 * reading(0.6), 25, 95).round()
    cohort["sex"] = rng.choice(["female", "male"], size)
    distal = rng.choice(["left", "rectum"], size)
    cohort["side"] = np.where(rng.random(size) < expit(2 * risk - 0.8), "right", distal)
    cohort["stage"] = rng.choice(["I", "II", "III", "IV"], size, p=[0.15, 0.35, 0.35, 0.15])
    cohort["haemoglobin"] = (124 - 16 * reading(0.7)).round()
    cohort["cea"] = np.exp(1.3 - reading(0.4)).round(1)
    cohort["neoadjuvant"] = np.where(rng.random(size) < 0.04, "yes", "no")
    for column, share in {"stage": 0.03, "haemoglobin": 0.06, "cea": 0.12}.items():
        cohort[column] = cohort[column].mask(rng.random(size) < share)
    tested = rng.random(size) > 0.03
    stable = rng.choice(["MSS", "MSI-L"], size, p=[0.9, 0.1])
    cohort["msi"] = np.where(tested, np.where(truth, "MSI-H", stable), "")
    lost = rng.choice(STAINS, size, p=[0.6, 0.2, 0.1, 0.1])
    for stain in STAINS:
        cohort[stain] = np.where(tested, np.where(truth & (lost == stain), "lost", "intact"), "")
    for column, (yes, no, link) in MARKERS.items():
        cohort[column] = np.where(rng.random(size) < expit(link * (truth - 0.5)), yes, no)
    return cohort


def draw_expression(cohort: pd.DataFrame, rng: Generator, genes: int = 20) -> pd.DataFrame:
    """Log counts of made-up genes, which rise and fall with one immune signal."""
    effects = np.outer(signal(cohort, 2.8, rng), rng.standard_normal(genes))
    counts = pd.DataFrame(8 + effects + rng.standard_normal(effects.shape)).add_prefix("gene_")
    return cohort[["patient"]].join(counts)
