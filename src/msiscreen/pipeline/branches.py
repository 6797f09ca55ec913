"""The columns of a network's clinical branch, prepared as a learner's are."""

import pandas as pd

from msiscreen.evaluation.risk import Floats, RiskMap
from msiscreen.study.config.learning import Learning
from msiscreen.study.fits import StoredFit


def fit_branch_columns(rows: pd.DataFrame, labels: "pd.Series[int]", seed: int) -> StoredFit:
    """The steps that turn columns into numbers, fitted to the patients in `labels`."""
    from msiscreen.tabular.fitting import RowModel
    from msiscreen.tabular.preparation import prepare
    from msiscreen.tabular.storage import stored

    done = prepare(rows.reindex(labels.index), labels.to_numpy(), Learning(), seed)
    return stored(RowModel(done.steps, None, RiskMap(), done.facts))


def branch_values(fit: StoredFit, rows: pd.DataFrame, patients: pd.Index) -> Floats:
    """`fit` holds those steps. A patient with no row is imputed whole."""
    from msiscreen.tabular.preparation import transformed
    from msiscreen.tabular.storage import restored

    return transformed(restored(fit).steps, rows.reindex(patients))
