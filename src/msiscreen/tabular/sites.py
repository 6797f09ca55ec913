"""Applies ComBat to a table's continuous columns, by each patient's site."""

from typing import Self

import numpy as np
import pandas as pd

from msiscreen.study.errors import some
from msiscreen.study.names import SITE
from msiscreen.tabular.clipping import MOST_LEVELS_OF_A_SCALE
from msiscreen.tabular.combat import ComBat


class SiteHarmoniser:
    """Takes a table with the column `SITE`, and gives it back without."""

    def fit(self, rows: pd.DataFrame) -> Self:
        numbers = rows.drop(columns=SITE).select_dtypes("number")
        levels = 1 + (np.diff(np.sort(numbers.to_numpy(), axis=0), axis=0) > 0).sum(axis=0)
        self.columns_ = list(numbers.columns[levels > MOST_LEVELS_OF_A_SCALE])
        self.combat_ = ComBat()
        if self.columns_:
            self.combat_.fit(rows[self.columns_].to_numpy(), sites=rows[SITE])
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        rest = rows.drop(columns=[SITE, *self.columns_])
        if not self.columns_:
            return rest
        values = self.combat_.transform(rows[self.columns_].to_numpy(), sites=rows[SITE])
        return pd.concat([pd.DataFrame(values, rows.index, self.columns_), rest], axis=1)

    def notes(self, sites: "pd.Series[str]") -> list[str]:
        adjusted = list(getattr(self.combat_, "sites_", []))
        if len(adjusted) < 2:
            return [
                f"ComBat did nothing: it needs two sites of {self.combat_.min_patients} patients."
            ]
        small = sorted(set(sites) - {*adjusted, ""})
        return [f"ComBat leaves {some(small)} as they are: too few patients."] if small else []
