"""Times `msiscreen --help` and `msiscreen predict` from a cold start, against their limits."""

import sys
from pathlib import Path

import harness
import numpy as np
import pandas as pd

TABLE = harness.DATA / "clinical" / "cohorts.csv"
COLUMNS = ["age", "sex", "side", "stage", "mucinous"]
LEARNERS = ["logistic", "random_forest"]
CONFIG = {
    "patients": str(TABLE),
    "site": "hospital",
    "targets": {"msi": {"column": "msi", "positive": "MSI-H", "negative": ["MSS", "MSI-L"]}},
    "split": {"folds": 2},
    "sources": {"clinical": {"kind": "table", "columns": COLUMNS}},
    "models": {name: {"source": "clinical", "learner": name} for name in LEARNERS},
}
# The least that a script can do with the study's own fit: no checks, no warnings, no calls.
PLAIN = """
import sys, pathlib, pandas as pd
from msiscreen.study.fits import load_fit
from msiscreen.tabular.storage import restored
rows = pd.read_csv(sys.argv[2], index_col="patient")
risks = restored(load_fit(pathlib.Path(sys.argv[1]))).predict(rows)
pd.DataFrame({"probability": risks}, rows.index).to_csv(sys.argv[3])
"""
PROGRAM = Path(sys.executable).with_name("msiscreen")


def fastest(command):
    return min((harness.run(command) for _ in range(3)), key=lambda found: found.seconds)


def within(ours, limit):
    return f"limit of {limit:g} s {'met' if ours.seconds < limit else 'missed'}"


def rows(folder, large):
    theirs, ours = fastest([sys.executable, "-c", "import typer"]), fastest([PROGRAM, "--help"])
    yield harness.Row(
        "`--help`", "msiscreen", "importing typer", theirs, ours, None, within(ours, 0.3)
    )

    harness.run_study(folder, CONFIG, *(f"results/msi/bundles/{n}.msiscreen" for n in LEARNERS))
    results, table, out = folder / "results" / "msi", folder / "new.csv", folder / "out.csv"
    real = pd.read_csv(TABLE)[["hospital", *COLUMNS]]
    for count, limit in [(1, 3), (100_000, 10), *[(1_000_000, 100)] * large]:
        drawn = real.sample(count, replace=True, random_state=0)
        # So that hardly two rows are alike.
        drawn["age"] += np.random.default_rng(0).random(count).round(2)
        drawn.assign(patient=[f"N{at}" for at in range(count)]).to_csv(table, index=False)
        for name in LEARNERS:
            fit, bundle = (
                results / "models" / name / "final.fit",
                f"{results}/bundles/{name}.msiscreen",
            )
            theirs = fastest([sys.executable, "-c", PLAIN, fit, table, out])
            expected = pd.read_csv(out)["probability"]
            ours = fastest([PROGRAM, "predict", bundle, "--patients", table, "--out", out])
            gap = harness.agree("risk", expected, pd.read_csv(out)["probability"], 1e-8)
            what = f"{count:,} {'patient' if count == 1 else 'patients'}, `{name}`"
            against, answers = "pandas, skops and scikit-learn", f"{gap}; {within(ours, limit)}"
            yield harness.Row(what, "msiscreen predict", against, theirs, ours, None, answers)


if __name__ == "__main__":
    harness.main(rows)
