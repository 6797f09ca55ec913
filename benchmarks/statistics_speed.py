"""The statistics of many models against plain scikit-learn in a loop, in CPU seconds of one thread.

Both sides get the same synthetic predictions and the same bootstrap draws. msiscreen makes its
whole metrics table and all paired DeLong tests. The loop makes less: AUROC, AUPRC, Brier score,
calibration slope and one confusion matrix for each cut-off.

    python benchmarks/statistics_speed.py [--loop-draws 50]
"""

import argparse
import time

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from msiscreen.evaluation.differences import delong_table
from msiscreen.evaluation.intervals import DRAWS, resamples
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=20)
    parser.add_argument("--patients", type=int, default=2000)
    parser.add_argument("--loop-draws", type=int, default=DRAWS, help="time these, and scale up")
    options = parser.parse_args()
    predictions, promise = synthetic(options.models, options.patients), RuleOut()

    start = time.process_time()
    table = metrics_table(predictions, promise)
    delong_table(predictions, list(predictions["model"].unique()))
    ours = time.process_time() - start

    values = table[table["cutoff"] == ""].set_index(["model", "split", "metric"])["value"]
    called = pd.concat(with_calls(own, promise) for _, own in predictions.groupby("model"))
    loop, gap = 0.0, 0.0
    for model, split, rows in by_model_and_split(called):
        (labels, risks), calls = labels_and_scores(rows), rows[list(CUTOFFS)].to_numpy()
        for metric, value in plain(labels, risks, calls)[0].items():
            gap = max(gap, abs(value - values[model, split, metric]))
        start = time.process_time()
        for counts in resamples(len(labels))[1 : options.loop_draws + 1]:
            drawn = np.repeat(np.arange(len(labels)), counts.astype(int))
            plain(labels[drawn], risks[drawn], calls[drawn])
        loop += time.process_time() - start
    whole = loop * DRAWS / options.loop_draws
    print(f"{options.models} models, {options.patients} patients, {DRAWS} draws")
    print(f"msiscreen     {ours:7.1f} s")
    print(f"scikit-learn  {whole:7.1f} s ({loop:.1f} s for {options.loop_draws} draws)")
    print(f"ratio         {whole / ours:7.1f}; the largest difference in a value is {gap:.1e}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
