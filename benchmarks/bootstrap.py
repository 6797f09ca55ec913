"""The report's statistics, against scikit-learn in a loop over the same bootstrap draws."""

from functools import partial

import harness
import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from msiscreen.evaluation.differences import delong_table
from msiscreen.evaluation.intervals import resamples
from msiscreen.evaluation.metrics import CUTOFFS, metrics_table, with_calls
from msiscreen.evaluation.predictions import by_model_and_split, labels_and_scores
from msiscreen.study.config.study import RuleOut


def synthetic(models, patients):
    rng, at = np.random.default_rng(0), np.arange(patients)
    labels, is_cv = (rng.random(patients) < 0.15) * 1.0, at >= patients // 5
    rows = pd.DataFrame({"patient": at, "label": labels, "split": np.where(is_cv, "cv", "test")})
    rows["fold"] = np.where(is_cv, (at % 5).astype(str), "")
    risks = expit(rng.normal(size=(models, patients)) + 1.5 * labels - 2.2)
    tables = [rows.assign(model=f"m{number}", probability=own) for number, own in enumerate(risks)]
    return pd.concat(tables, ignore_index=True)


def plain(labels, risks, calls):
    slope = LogisticRegression(C=np.inf).fit(logit(risks)[:, None], labels).coef_[0, 0]
    return {
        "auroc": metrics.roc_auc_score(labels, risks),
        "auprc": metrics.average_precision_score(labels, risks),
        "brier": metrics.brier_score_loss(labels, risks),
        "calibration_slope": slope,
    }, [metrics.confusion_matrix(labels, called, labels=[0, 1]) for called in calls.T]


def all_statistics(predictions):
    delong_table(predictions, list(predictions["model"].unique()))
    return metrics_table(predictions, RuleOut())


def loop(predictions):
    """By model and split, the metrics of the patients as they are, and then of each draw."""
    called = pd.concat(with_calls(own, RuleOut()) for _, own in predictions.groupby("model"))
    found = {}
    for model, split, rows in by_model_and_split(called):
        (labels, risks), calls = labels_and_scores(rows), rows[list(CUTOFFS)].to_numpy()
        draws = [np.repeat(np.arange(len(labels)), n.astype(int)) for n in resamples(len(labels))]
        found[model, split] = pd.DataFrame(
            plain(labels[at], risks[at], calls[at])[0] for at in draws
        )
    return found


def rows(folder, large):
    for models, patients in [(1, 500), *[(5, 2000)] * large]:
        predictions = synthetic(models, patients)
        with threadpool_limits(1):
            ours = harness.timed(partial(all_statistics, predictions))
            theirs = harness.timed(partial(loop, predictions))
        own = ours.value.query("cutoff == ''").set_index(["model", "split", "metric"])["value"]
        values = pd.concat({key: drawn.iloc[0] for key, drawn in theirs.value.items()})
        answers = harness.agree("values", values, own[values.index], 0.01)
        title = f"{patients:,} patients, models: {models}"
        yield harness.Row(title, "library", "scikit-learn", theirs, ours, None, answers)


if __name__ == "__main__":
    harness.main(rows)
