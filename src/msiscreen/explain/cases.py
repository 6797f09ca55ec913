"""Numbers that stand for patients wherever an explanation may be passed on."""

from collections.abc import Iterable

import pandas as pd

from msiscreen.study.splits import shuffled


def case_numbers(patients: Iterable[str], seed: int) -> "pd.Series[int]":
    """From 1, in an order that follows neither the IDs nor the split, whose seed is `seed`."""
    order = pd.Index(shuffled(list(patients), seed + 2), name="patient")
    return pd.Series(range(1, len(order) + 1), order, name="case")
