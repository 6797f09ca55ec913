"""A clinical study from spreadsheet to report, against a plain script."""

import harness
import pandas as pd
import yaml

EXAMPLE = harness.ROOT / "examples" / "clinical" / "config" / "config.yaml"
# The script imputes by medians, and tunes by scikit-learn's own scores.
AUROC_GAP = 0.06


def compare(title, folder, config, through):
    ours = harness.run_study(folder, config, "results/report.html", through=through)
    (out := folder / "plain").mkdir()
    columns, split = config["sources"]["clinical"]["columns"], folder / "splits" / "msi.csv"
    given = (config["patients"], split, columns, list(config["models"]), out)
    theirs = harness.call("sides.clinical:run", *given)
    own = pd.read_csv(folder / "results" / "msi" / "metrics.csv").query("metric == 'auroc'")
    areas = [theirs.value[row.model, row.split, "auroc"] for row in own.itertuples()]
    answers = harness.agree("AUROC", areas, own["value"], AUROC_GAP)
    return harness.Row(title, f"`{through}`", "a plain script", theirs, ours, 2, answers)


def rows(folder, large):
    config = yaml.safe_load(EXAMPLE.read_text())
    config["patients"] = str(harness.DATA / "clinical" / "cohorts.csv")
    alone = config | {"models": {"logistic": config["models"]["logistic"]}, "ensembles": {}}
    yield compare("996 patients, one learner", folder / "one", alone, "msiscreen run")
    yield compare(
        "996 patients, five learners, vote and stack", folder / "all", config, "snakemake"
    )
    if large:
        config["split"]["folds"] = 10
        yield compare("the same in 10 folds", folder / "ten", config, "snakemake")


if __name__ == "__main__":
    harness.main(rows)
