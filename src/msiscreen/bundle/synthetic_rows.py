"""The synthetic patients that a bundle checks itself on, and explains new patients against."""

import numpy as np
import pandas as pd

from msiscreen.bundle.manifest import CASE_ROWS
from msiscreen.study.values import fold

GAPPY_ROWS = 4


def synthetic_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Each column is spread over its own centiles and shuffled alone, so no row is a patient's.

    The first rows have gaps where they may, so that the check reaches the imputer.
    """
    rng, shares = np.random.default_rng(0), (np.arange(CASE_ROWS) + 0.5) / CASE_ROWS
    numbers = rows.select_dtypes("number")
    found = pd.DataFrame(rng.permuted(numbers.quantile(shares), axis=0), columns=numbers.columns)
    for name in rows.columns.difference(numbers.columns):
        texts = np.array(sorted(map(fold, rows[name].dropna())) or np.array([None]), object)
        found[name] = pd.Series(
            rng.permutation(texts[(shares * len(texts)).astype(int)]), dtype=object
        )
    if found.shape[1] > 1:
        places = np.add.outer(np.arange(CASE_ROWS), np.arange(found.shape[1]))
        found = found.mask(
            (places % GAPPY_ROWS == 0) & (np.arange(CASE_ROWS) < GAPPY_ROWS)[:, None]
        )
    return found[rows.columns]
