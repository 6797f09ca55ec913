"""A clinical study as a plain script: GridSearchCV, bootstrap loops, shap and a page of figures.

Folds, bootstraps and explanations run side by side. It makes much less than msiscreen's report:
5 metrics where that has about 70, and no Table 1, tests, audits, workbook or stored models.
"""

import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import logit
from sides.learners import learner_and_grid
from sklearn import metrics
from sklearn.calibration import CalibratedClassifierCV, CalibrationDisplay
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

DRAWS, EXPLAINED, BACKGROUND = 1000, 200, 20


def fit(name, rows, labels):
    """Encoding is outside the search, which is the faster way, if not the stricter."""
    numbers = list(rows.select_dtypes("number"))
    categories = make_pipeline(
        SimpleImputer(strategy="most_frequent"),
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    columns = make_column_transformer(
        (SimpleImputer(strategy="median"), numbers), remainder=categories
    )
    encode = make_pipeline(columns, StandardScaler())
    X, inner = encode.fit_transform(rows), StratifiedKFold(5, shuffle=True, random_state=0)
    estimator, grid = learner_and_grid(name, X.shape[1])
    scoring = "roc_auc" if name == "svm" else "neg_log_loss"
    with warnings.catch_warnings(action="ignore"):
        search = GridSearchCV(estimator, grid, scoring=scoring, cv=inner, refit=False)
        model = estimator.set_params(**search.fit(X, labels).best_params_)
        if name != "logistic":
            model = CalibratedClassifierCV(model, cv=inner, ensemble=False)
        return Pipeline([("encode", encode), ("learn", model.fit(X, labels))])


def measures(labels, risks, threshold):
    called = risks >= threshold
    return {
        "auroc": metrics.roc_auc_score(labels, risks),
        "auprc": metrics.average_precision_score(labels, risks),
        "brier": metrics.brier_score_loss(labels, risks),
        "sensitivity": called[labels == 1].mean(),
        "specificity": 1 - called[labels == 0].mean(),
    }


def bootstrap(labels, risks, threshold):
    draws = np.random.default_rng(0).integers(len(labels), size=(DRAWS, len(labels)))
    drawn = pd.DataFrame([measures(labels[at], risks[at], threshold) for at in draws])
    limits = {"low": drawn.quantile(0.025), "high": drawn.quantile(0.975)}
    return pd.DataFrame({"value": measures(labels, risks, threshold), **limits})


def explain(name, model, rows, out):
    import shap

    X = model["encode"].transform(rows)
    background = shap.sample(X, BACKGROUND)
    learner = model["learn"]
    if name == "logistic":
        explainer = shap.LinearExplainer(learner, background)
    elif name in ("random_forest", "gradient_boosting"):
        explainer = shap.TreeExplainer(learner.calibrated_classifiers_[0].estimator)
    else:
        explainer = shap.PermutationExplainer(learner.predict_proba, background, seed=0)
    fewest = {"max_evals": 2 * X.shape[1] + 1, "silent": True}
    values = explainer(X[:EXPLAINED], **fewest if name in ("svm", "mlp") else {})
    values = values[..., 1] if values.values.ndim == 3 else values
    for plot in (shap.plots.beeswarm, shap.plots.bar):
        plot(values, show=False)
        save(out / f"{name}_{plot.__name__}")


def save(path):
    plt.tight_layout()
    for suffix in (".png", ".pdf"):
        plt.savefig(path.with_suffix(suffix), dpi=300)
    plt.close()


def run(file, split, columns, learners, out):
    """The metrics, by model, split and name."""
    table = pd.read_csv(file, index_col="patient").dropna(subset="msi").sort_index()
    labels, rows = (table["msi"] == "MSI-H").astype(int), table[columns]
    folds = pd.read_csv(split, index_col="patient")["fold"].reindex(table.index)
    splits, is_cv = table["cohort"].str.lower().replace("tcga", "cv"), folds.notna()
    scored = [folds == fold for fold in folds.dropna().unique()] + [~is_cv]
    tasks = [(name, own) for name in learners for own in scored]
    risks, final = pd.DataFrame(np.nan, table.index, learners), {}
    with Parallel(-1) as parallel:
        fits = parallel(
            delayed(fit)(name, rows[is_cv & ~own], labels[is_cv & ~own]) for name, own in tasks
        )
        for (name, own), model in zip(tasks, fits, strict=True):
            risks.loc[own, name], final[name] = model.predict_proba(rows[own])[:, 1], model
        if len(learners) > 1:
            X, y, stack = logit(risks), labels[is_cv], LogisticRegression()
            risks["vote"] = risks.mean(axis=1)
            risks["stack"] = stack.fit(X[is_cv], y).predict_proba(X)[:, 1]
            risks.loc[is_cv, "stack"] = cross_val_predict(
                stack, X[is_cv], y, method="predict_proba"
            )[:, 1]
        jobs = {}
        for name in risks:
            false_rate, true_rate, cutoffs = metrics.roc_curve(labels[is_cv], risks[name][is_cv])
            youden = cutoffs[np.argmax(true_rate - false_rate)]
            for part, own in risks[name].groupby(splits):
                jobs[name, part] = delayed(bootstrap)(
                    labels[own.index].to_numpy(), own.to_numpy(), youden
                )
        found = pd.concat(dict(zip(jobs, parallel(jobs.values()), strict=True)))
        parallel(delayed(explain)(name, model, rows[is_cv], out) for name, model in final.items())
    for display in (metrics.RocCurveDisplay, metrics.PrecisionRecallDisplay, CalibrationDisplay):
        _, panels = plt.subplots(1, splits.nunique(), figsize=(9.3, 4))
        for axes, (_, own) in zip(panels, risks.groupby(splits), strict=True):
            for name in own:
                display.from_predictions(labels[own.index], own[name], name=name, ax=axes)
        save(out / display.__name__)
    images = "".join(f'<img src="{path.name}">' for path in sorted(out.glob("*.png")))
    (out / "report.html").write_text(found.to_html() + images)
    return found["value"]
