"""The cost of SHAP values on wide tables and large cohorts, which are synthetic.

python benchmarks/explain_shap.py
"""

import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from msiscreen.evaluation.risk import expit
from msiscreen.explain.contributions import contributions
from msiscreen.explain.variables import Reading
from msiscreen.study.config.models import Learning
from msiscreen.tabular.fitting import fit_rows

CASES = [
    (250, 3000, "logistic", {"C": 0.01}),
    (250, 1000, "blend", None),
    (250, 3000, "blend", None),
    (2000, 20, "random_forest", {"min_samples_leaf": 5}),
    (2000, 20, "svm", {"C": 1}),
]


def main() -> None:
    print("| Learner | Patients | Columns | Patients explained | Signal found | CPU seconds |")
    print("|---|---|---|---|---|---|")
    for patients, columns, learner, grid in CASES:
        rng = np.random.default_rng(0)
        rows = pd.DataFrame(rng.normal(size=(patients, columns))).add_prefix("x")
        signal = ["x7", "x13"]
        labels = pd.Series(rng.binomial(1, expit(2 * rows[signal].sum(axis=1) - 1)))
        model = fit_rows(rows, labels, Learning(learner=learner, grid=grid, inner_folds=2), 0)
        start = time.process_time()
        shap = contributions(Reading(model, rows), rows.index[:200], rows.index)
        seconds = time.process_time() - start
        found = len(set(shap.values.columns[:2]).intersection(signal))
        print(
            f"| {learner} | {patients:,} | {columns:,} | {len(shap.values)} | {found} of 2 "
            f"| {seconds:.1f} |"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
