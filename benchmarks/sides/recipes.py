"""The CT and MRI recipes in plain scikit-learn, imbalanced-learn, statsmodels and mrmr.

Folds run side by side. Within a fold, the pipeline's cache selects once for each inner fold, for
all settings and learners. Of the LASSO's solvers, liblinear is the fastest here, and it tries 20
penalties where msiscreen tries up to 100.
"""

import tempfile
import warnings

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from joblib import Parallel, delayed
from scipy.stats import mannwhitneyu
from sides.learners import learner_and_grid
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import l1_min_c


class Keep(TransformerMixin, BaseEstimator):
    def __init__(self, choose, settings=()):
        self.choose, self.settings = choose, settings

    def fit(self, X, y):
        # A learner needs one column at least.
        self.kept_ = list(self.choose(X, y, *self.settings)) or [0]
        return self

    def transform(self, X):
        return X[:, self.kept_]


def mann_whitney(X, y):
    return np.flatnonzero(mannwhitneyu(X[y == 1], X[y == 0]).pvalue < 0.05)


def mrmr(X, y, k):
    from mrmr import mrmr_classif

    return mrmr_classif(pd.DataFrame(X), pd.Series(y), k, n_jobs=1, show_progress=False)


def lasso(X, y, folds):
    search = LogisticRegressionCV(
        Cs=l1_min_c(X, y, loss="log") * np.geomspace(1, 100, 20),
        l1_ratios=[1],
        solver="liblinear",
        scoring="neg_log_loss",
        cv=StratifiedKFold(folds, shuffle=True, random_state=0),
        use_legacy_attributes=False,
        random_state=0,
    )
    return np.flatnonzero(search.fit(X, y).coef_)


def stepwise(X, y):
    from statsmodels.discrete.discrete_model import Logit

    def aic(columns):
        try:
            return Logit(y, np.c_[np.ones(len(y)), X[:, sorted(columns)]]).fit(disp=0).aic
        except np.linalg.LinAlgError:
            return np.inf

    kept = set(range(X.shape[1]))
    least = aic(kept)
    while (best := min((aic(kept ^ {at}), at) for at in range(X.shape[1])))[0] < least:
        least, kept = best[0], kept ^ {best[1]}
    return sorted(kept)


def ct_fold(X, y, train, inner):
    steps = [("impute", SimpleImputer(strategy="median")), ("scale", StandardScaler())]
    steps += [("test", Keep(mann_whitney)), ("lasso", Keep(lasso, (5,))), ("aic", Keep(stepwise))]
    model = Pipeline([*steps, ("learn", LogisticRegression(C=1e6, max_iter=1000))])
    model = CalibratedClassifierCV(model, cv=inner, ensemble=False).fit(X[train], y[train])
    return {"signature": model.predict_proba(X)[:, 1]}


def mri_fold(X, y, train, inner, k, lasso_folds, learners):
    steps = [("impute", SimpleImputer(strategy="median")), ("scale", StandardScaler())]
    steps += [("mrmr", Keep(mrmr, (k,))), ("lasso", Keep(lasso, (lasso_folds,)))]
    steps += [("smote", SMOTE(random_state=0))]
    found = {}
    with tempfile.TemporaryDirectory() as cache:
        selected = Pipeline([*steps, ("learn", LogisticRegression())], memory=cache)
        width = selected.fit(X[train], y[train])[-1].n_features_in_
        for name, learner in learners.items():
            estimator, grid = learner_and_grid(learner, width)
            grid = {f"learn__{key}": values for key, values in grid.items()}
            model = Pipeline([*steps, ("learn", estimator)], memory=cache)
            search = GridSearchCV(model, grid, scoring="roc_auc", cv=inner, refit=False)
            model.set_params(**search.fit(X[train], y[train]).best_params_)
            model = CalibratedClassifierCV(model, cv=inner, ensemble=False).fit(X[train], y[train])
            found[name] = model.predict_proba(X)[:, 1]
    return found


def quietly(function, *arguments):
    with warnings.catch_warnings(action="ignore"):
        return function(*arguments)


def run(recipe, file, split, inner_folds, *settings):
    """Out-of-fold probabilities by model. As in msiscreen, all patients also get a final fit."""
    table = pd.read_csv(file, index_col="ID").sort_index()
    y, X = table.pop("Target").to_numpy(), table.to_numpy()
    folds = pd.read_csv(split, index_col="patient")["fold"].loc[table.index].to_numpy()
    inner = StratifiedKFold(inner_folds, shuffle=True, random_state=0)
    fit, names = {"ct": ct_fold, "mri": mri_fold}[recipe], [*np.unique(folds), "final"]
    fits = Parallel(-1)(
        delayed(quietly)(fit, X, y, folds != name, inner, *settings) for name in names
    )
    own = [
        pd.DataFrame(one, table.index)[folds == name] for name, one in zip(names, fits, strict=True)
    ]
    return pd.concat(own).sort_index()
