"""The CT and MRI recipes under nested cross-validation, against plain scikit-learn."""

import harness
import pandas as pd
import yaml
from sklearn.metrics import roc_auc_score

MRMR = ["mrmr-selection==0.2.8"]
# The two sides' LASSOs try other penalties, so they keep somewhat different features.
AUROC_GAP = 0.1


def preset(name):
    return yaml.safe_load((harness.ROOT / "config" / "presets" / f"{name}.yaml").read_text())


def on_table(model, **changes):
    """The public tables have no second reading, so the first step, `icc`, is left out."""
    return {**model, "source": "table", "select": model["select"][1:], **changes}


def study(table, folds, models):
    file = str(harness.DATA / "radiomics_tables" / f"WORC-{table}.csv.gz")
    return {
        "patients": file,
        "id": "ID",
        "targets": {"y": {"column": "Target", "positive": [1], "negative": [0]}},
        "split": {"test": 0, "folds": folds, "seed": 0},
        "sources": {"table": {"kind": "table", "file": file}},
        "models": models,
    }


def compare(title, folder, config, recipe, *settings):
    scores = [f"results/y/scores/{name}.csv" for name in config["models"]]
    ours = harness.run_study(folder, config, *scores)
    given = (recipe, config["patients"], folder / "splits" / "y.csv", *settings)
    theirs = harness.call("sides.recipes:run", *given, peer=MRMR)
    own = pd.concat(pd.read_csv(folder / file) for file in scores)
    labels = own.groupby("patient")["label"].first()
    own = own.pivot(index="patient", columns="model", values="probability")
    areas = [[roc_auc_score(labels, side[name]) for name in own] for side in (theirs.value, own)]
    answers = harness.agree("AUROC", *areas, AUROC_GAP)
    yield harness.Row(title, "`snakemake`", "scikit-learn", theirs, ours, 3, answers)
    inside = harness.call("sides.fits:out_of_fold", config, folder / "splits" / "y.csv", threads=1)
    answers = harness.agree("probabilities", own, inside.value[own.columns], 1e-6)
    yield harness.Row(
        title, "library", "scikit-learn", theirs, inside, 3, f"{answers} of the above"
    )


def ct(folder, table):
    config = study(table, 5, {"signature": on_table(preset("ct")["models"]["venous"])})
    return compare(f"CT signature, {table}", folder / f"ct-{table}", config, "ct", 5)


def mri(folder, table, folds, inner_folds, k):
    published = preset("mri")
    changes = {"select": [{"mrmr": k}, {"lasso": {"folds": 10}}], "inner_folds": inner_folds}
    models = {
        name: on_table(published["models"][name], **changes)
        for name in published["ensembles"]["velm"]["of"]
    }
    learners = {name: model["learner"] for name, model in models.items()}
    title = f"MRI learners, {table}, {folds} × {inner_folds} folds, mRMR to {k}"
    config, settings = study(table, folds, models), (inner_folds, k, 10, learners)
    return compare(title, folder / f"mri-{table}", config, "mri", *settings)


def rows(folder, large):
    yield from ct(folder, "GIST")
    yield from mri(folder, "Desmoid", 3, 3, 50)
    if large:
        yield from ct(folder, "Desmoid")
        yield from mri(folder, "GIST", 10, 5, 150)


if __name__ == "__main__":
    harness.main(rows)
