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
import yaml
from timed_study import run_study

ROOT = Path(__file__).resolve().parents[1]
TABLES = ROOT.parent / "shared" / "data" / "radiomics_tables"
NAMES = ["Lipo", "Desmoid", "Liver", "GIST", "CRLM"]


def recipes():
    ct, mri = (
        yaml.safe_load((ROOT / "config" / "presets" / f"{n}.yaml").read_text())
        for n in ("ct", "mri")
    )
    members = {name: mri["models"][name] for name in mri["ensembles"]["velm"]["of"]}
    models = {"ct_signature": ct["models"]["venous"], **members}
    return {
        "models": {
            name: {**own, "source": "table", "select": own["select"][1:]}
            for name, own in models.items()
        },
        "ensembles": mri["ensembles"],
        "shuffled": {"repeats": 1, "models": ["default", "ct_signature"]},
    }


def measure(name, folder, with_recipes, seed):
    file = str(TABLES / f"WORC-{name}.csv.gz")
    config = {
        "patients": file,
        "id": "ID",
        "targets": {"y": {"column": "Target", "positive": [1], "negative": [0]}},
        "split": {"test": 0, "folds": 5, "seed": seed},
        "sources": {"table": {"kind": "table", "file": file}},
        "models": {"default": {"source": "table"}},
    }
    seconds = run_study(folder, config, "results/y/metrics.csv")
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
