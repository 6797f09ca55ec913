"""Nested cross-validated AUROC on the five WORC radiomics tables, through Snakemake.

    python benchmarks/wide_tables.py [--recipes] [--seed 0] [TABLE ...]

The default learner is timed alone, and ridge regression then runs on the same folds. `--recipes`
adds the CT and MRI presets' recipes, and the default and the CT recipe on shuffled labels. The
tables have no second reading, so the recipes run without `icc`.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from harness import run_study
from recipes import on_table, preset, study

NAMES = ["Lipo", "Desmoid", "Liver", "GIST", "CRLM"]


def recipes():
    ct, mri = preset("ct"), preset("mri")
    members = {name: mri["models"][name] for name in mri["ensembles"]["velm"]["of"]}
    models = {"ct_signature": ct["models"]["venous"], **members}
    return {
        "models": {name: on_table(own) for name, own in models.items()},
        "ensembles": mri["ensembles"],
        "shuffled": {"repeats": 1, "models": ["default", "ct_signature"]},
    }


def measure(name, folder, with_recipes, seed):
    config = study(name, 5, {"default": {"source": "table"}})
    config["split"]["seed"] = seed
    seconds = run_study(folder, config, "results/y/metrics.csv").seconds
    config["models"]["ridge"] = {"source": "table", "learner": "logistic", "clip": 0}
    targets = ["results/y/metrics.csv"]
    if with_recipes:
        config |= (more := recipes()) | {"models": config["models"] | more["models"]}
        targets.append("results/y/tables/shuffled.csv")
    run_study(folder, config, *targets)
    areas = pd.read_csv(folder / targets[0]).query("metric == 'auroc' and split == 'cv'")
    row = {"default, seconds": seconds, **dict(zip(areas["model"], areas["value"], strict=True))}
    if with_recipes:
        shuffled = pd.read_csv(folder / targets[1])
        row |= dict(zip(shuffled["model"] + ", shuffled", shuffled["auroc"], strict=True))
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", default=NAMES)
    parser.add_argument("--recipes", action="store_true")
    parser.add_argument("--seed", type=int, default=0, help="of the split")
    options = parser.parse_args()
    rows = {}
    for name in options.tables:
        with tempfile.TemporaryDirectory() as folder:
            rows[name] = measure(name, Path(folder), options.recipes, options.seed)
        print(name, {key: round(value, 3) for key, value in rows[name].items()}, flush=True)
    table = pd.DataFrame(rows)
    print(table.assign(mean=table.mean(axis=1)).round(3).to_string())


if __name__ == "__main__":
    main()
