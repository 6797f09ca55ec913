"""Tells whether many of a group of patients trained a model, and tells next to nothing of one.

Each training patient sets one bit, by a hash of the ID and the model's risk. About 1 in 16 of all
other such pairs finds a set bit too, so no ID or risk can be read back by trying them all.
"""

import hashlib

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from msiscreen.evaluation.risk import logit
from msiscreen.study.values import fold

BITS_A_PATIENT = 16
CHANCE = 1e-4


def _places(risks: "pd.Series[float]", bits: int) -> list[int]:
    pairs = zip(risks.index, logit(risks).round(2) + 0, strict=True)
    keys = (f"{fold(patient)}|{value:.2f}".encode() for patient, value in pairs)
    return [int.from_bytes(hashlib.sha256(key).digest()[:8]) % bits for key in keys]


def sketch_of(risks: "pd.Series[float]") -> np.ndarray:
    bits = np.zeros(BITS_A_PATIENT * len(risks), bool)
    bits[_places(risks, len(bits))] = True
    return np.packbits(bits)


def trained_among(sketch: np.ndarray, risks: "pd.Series[float]") -> int:
    """About how many of these patients trained the model, or 0 if chance explains the matches."""
    bits = np.unpackbits(sketch)
    hits, share = int(bits[_places(risks, len(bits))].sum()), float(bits.mean())
    if not hits or bdtrc(hits - 1, len(risks), share) > CHANCE:
        return 0
    return round((hits - share * len(risks)) / (1 - share))
