"""XGBoost, LightGBM and CatBoost, each stored in its own library's format."""

import inspect
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from msiscreen.evaluation.risk import Floats
from msiscreen.tabular.learners import Learner


class StoredBooster:
    """A fitted booster as the bytes of its model file."""

    def __init__(self, library: str, content: bytes) -> None:
        self.library = library
        self.content = content

    def model(self) -> Any:
        if self.library == "xgboost":
            from xgboost import Booster

            return Booster({"nthread": 1}, model_file=bytearray(self.content))
        if self.library == "lightgbm":
            import lightgbm

            return lightgbm.Booster(model_str=self.content.decode())
        from catboost import CatBoostClassifier

        return CatBoostClassifier().load_model(blob=self.content)

    def decision_function(self, X: Floats) -> Floats:
        model = self.model()
        if self.library == "xgboost":
            margins = model.inplace_predict(X, predict_type="margin")
        elif self.library == "lightgbm":
            margins = model.predict(X, raw_score=True, num_threads=1)
        else:
            margins = model.predict(X, prediction_type="RawFormulaVal", thread_count=1)
        return np.asarray(margins, np.float64)


def _share(columns: int) -> float:
    """Of the columns, tried at a split: on a wide table, a few give less alike trees, sooner."""
    return float(np.clip(3 / np.sqrt(columns), 0.05, 0.8))


def xgboost(columns: int) -> Learner:
    from xgboost import XGBClassifier

    def storable(fitted: Any) -> StoredBooster:
        return StoredBooster("xgboost", bytes(fitted.get_booster().save_raw("ubj")))

    estimator = XGBClassifier(
        n_estimators=200,
        learning_rate=0.03,
        subsample=0.8,
        colsample_bytree=_share(columns),
        max_bin=64,
        n_jobs=1,
    )
    return Learner(estimator, {"max_depth": [1, 3]}, storable=storable)


def lightgbm(columns: int) -> Learner:
    from lightgbm import LGBMClassifier

    def storable(fitted: Any) -> StoredBooster:
        return StoredBooster("lightgbm", fitted.booster_.model_to_string().encode())

    estimator = LGBMClassifier(
        n_estimators=200,
        learning_rate=0.03,
        min_child_samples=8,
        colsample_bytree=_share(columns),
        max_bin=63,
        deterministic=True,
        force_col_wise=True,
        n_jobs=1,
        verbose=-1,
    )
    return Learner(estimator, {"num_leaves": [2, 6]}, storable=storable)


def catboost(columns: int) -> Learner:
    from catboost import CatBoostClassifier

    def storable(fitted: Any) -> StoredBooster:
        with tempfile.TemporaryDirectory() as folder:
            fitted.save_model(file := Path(folder, "model.cbm"))
            return StoredBooster("catboost", file.read_bytes())

    estimator = CatBoostClassifier(
        iterations=200,
        learning_rate=0.03,
        rsm=_share(columns),
        border_count=32,
        thread_count=1,
        allow_writing_files=False,
        silent=True,
    )
    # Its get_params lists only what was set.
    settings = list(inspect.signature(CatBoostClassifier).parameters)
    return Learner(estimator, {"depth": [2, 4]}, storable=storable, more_settings=settings)
