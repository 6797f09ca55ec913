"""The methods text of a paper, written from the config, the split and the fits that really ran."""

import csv
import platform
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path

from msiscreen import __version__
from msiscreen.evaluation.intervals import DRAWS
from msiscreen.evaluation.predictions import by_split
from msiscreen.report import methods_models
from msiscreen.report.citations import with_references
from msiscreen.report.methods_models import Settings
from msiscreen.report.models import final_fits
from msiscreen.report.results import TargetResults
from msiscreen.report.wording import counted, listed, percent, split_phrase
from msiscreen.study.config.study import Config
from msiscreen.study.folds import fit_names, read_patients
from msiscreen.study.outputs import unescaped

BOOSTERS = {
    "xgboost": ["xgboost-cpu", "xgboost"],
    "lightgbm": ["lightgbm"],
    "catboost": ["catboost"],
}


def methods_text(
    config: Config, settings: Mapping[str, Settings], targets: Sequence[TargetResults]
) -> dict[str, str]:
    """Paragraphs by title. They name no patient and no file."""
    fits = {own.folder.name: final_fits(own) for own in targets}
    models = [
        methods_models.describe_model(
            config,
            name,
            {target: own[name]["chosen"] for target, own in fits.items() if name in own},
        )
        for name in targets[0].models
    ]
    scans = [name for name, own in settings.items() if own["kind"] == "radiomics"]
    paragraphs = {
        "Patients": " ".join(line for own in targets for line in _patients(own)),
        "Outcome": " ".join(_outcomes(config)),
        "Predictors": " ".join(_sources(config, settings, targets[0].folder.parent)),
        "Validation": " ".join(_validation(config, targets)),
        "Models": "\n".join(models),
        "Missing data": "A model was fitted and judged on the patients who had its data, and an "
        "ensemble used the members that scored a patient. Files that could not be read were left "
        "out, and patients with no result of the reference test were not evaluated.",
        "Class imbalance": methods_models.describe_balance(config),
        "Thresholds": _thresholds(config),
        "Statistics": " ".join(_statistics(targets)),
        "Audits": " ".join(_audits(config, targets[0])),
        "Software": f"Analyses ran in msiscreen {__version__} with seed {config.split.seed}, on "
        f"Snakemake [@snakemake] and Python {platform.python_version()} "
        f"({', '.join(_versions(config, settings))}). Checklists were drafted for "
        + listed(["TRIPOD+AI [@tripod]", "STARD [@stard]", *["CLEAR [@clear]"] * bool(scans)])
        + ".",
    }
    return with_references({title: text for title, text in paragraphs.items() if text})


def _patients(results: TargetResults) -> Iterator[str]:
    flow, patients = results.table("flow"), read_patients(results.folder / "patients.csv")
    left_out = flow.loc[flow["group"] == "left_out", ["patients", "state"]].to_numpy()
    out = listed(f"{count} ({reason})" for count, reason in left_out)
    name, total = results.folder.name, flow["patients"].iloc[0]
    yield f"For {name}, the table held {total} patients, of whom {out} were excluded."
    for split, own in by_split(patients.reset_index()):
        sites = len(set(own["site"]) - {""})
        yield (
            f"In {split_phrase(split)} were {counted(len(own), 'patient')} "
            f"({own['label'].sum():.0f} positive){f' from {sites} sites' * (sites > 1)}."
        )
    if unlabelled := patients["label"].isna().sum():
        yield f"Another {unlabelled} had no label."


def _outcomes(config: Config) -> Iterator[str]:
    for name, target in config.targets.items():
        which = f"any of {listed(target.columns)}" if target.any_of else target.columns[0]
        yield (
            f"A patient was positive for {name} where {which} was {' or '.join(target.positive)}, "
            f"and negative where {'all were' if target.any_of else 'it was'} "
            f"{' or '.join(target.negative)}."
        )


def _sources(config: Config, settings: Mapping[str, Settings], results: Path) -> Iterator[str]:
    for name, source in config.sources.items():
        if source.kind not in ("table", "radiomics"):
            yield methods_models.describe_images(name, settings[name])
            continue
        with (results / "features" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            columns = [unescaped(column) for column in next(csv.reader(file))[1:]]
        if source.kind == "table":
            yield methods_models.describe_table(name, columns)
        else:
            yield methods_models.describe_scans(name, settings[name], len(columns))


def _validation(config: Config, targets: Sequence[TargetResults]) -> Iterator[str]:
    for results in targets:
        patients = read_patients(results.folder / "patients.csv")
        cv, test = (int((patients["split"] == split).sum()) for split in ("cv", "test"))
        held = f"{test} were held out for the test" if test else "none was held out for a test"
        yield (
            f"For {results.folder.name}, {cv} patients formed {len(fit_names(patients)) - 1} folds "
            f"of cross-validation and {held}; the primary model was {results.primary}."
        )
    yield (
        f"The split was by {config.split.by}, and was locked before any fit. Each model was fitted "
        "once for each fold and once on all cross-validation patients; that final fit scored the "
        "test set and external cohorts, with no updating. All that learns was inside the fit."
    )
    if config.ensembles:
        yield "Ensembles learnt from their members' out-of-fold predictions, over the same folds."
    if len(targets[0].models) > 1:
        best = "the best in cross-validation, on the patients that the candidates shared"
        yield f"The primary model was {'named in the configuration' if config.primary else best}."
    if config.repeated_cv:
        yield f"Cross-validation was repeated over {config.repeated_cv.repeats} new sets of folds."


def _thresholds(config: Config) -> str:
    promise = config.rule_out
    return (
        "Models gave a risk. Patients were called positive at 0.25, 0.5 and 0.75, and at three "
        "thresholds set on cross-validation predictions alone: Youden's, the one with 95% observed "
        "sensitivity, and a rule-out threshold. That was the highest order statistic of the "
        f"positives' risks that keeps {percent(promise.sensitivity)} sensitivity with "
        f"{percent(promise.confidence)} confidence [@tong], given enough positives. Each "
        "fold was judged at the thresholds of the other folds."
    )


def _statistics(targets: Sequence[TargetResults]) -> Iterator[str]:
    yield (
        "Discrimination was measured by AUROC, with DeLong's 95% interval [@delong], and by AUPRC. "
        f"Other intervals came from {DRAWS:,} bootstrap draws of patients, or were exact for "
        "proportions with few events. For pooled cross-validation predictions, variances were "
        "multiplied by 1 + K/(K − 1) for K folds, after Nadeau and Bengio [@nadeau]. Calibration "
        "was measured by a spline curve, slope, intercept, Brier score and the Hosmer-Lemeshow "
        "test, and clinical use by net benefit [@vickers]."
    )
    if len(targets[0].models) > 1:
        yield "Models were compared by paired DeLong tests, with Holm's correction [@holm]."
    if len(targets[0].table("image_level")):
        yield "The AUROC of single images had an interval for clustered data [@obuchowski]."
    tables = [own.table(f"table1_by_{way}") for own in targets for way in ("label", "split")]
    if tests := sorted({test for table in tables for test in table["statistical test"]} - {""}):
        yield f"Groups were compared by the test that suited each column: {'; '.join(tests)}."
    if any(len(own.table("odds_ratios")) for own in targets):
        yield "Odds ratios came from logistic regression on complete cases, with Wald intervals."
    yield "All tests were two-sided."


def _audits(config: Config, results: TargetResults) -> Iterator[str]:
    if names := list(results.table("subgroups")["variable"].unique()):
        yield f"Performance was measured within groups of {listed(names)}."
    if results.table("shortcuts")["inputs_predict_site"].notna().any():
        yield "We measured how well the site predicted the label, and each model's inputs the site."
    kinds = {source.kind for source in config.sources.values()}
    if "table" in kinds:
        yield "Columns were screened for restating the label."
    if kinds - {"table"}:
        yield "Images were screened for copies under two patients."
    if config.shuffled:
        yield f"Fitting was repeated on shuffled labels {counted(config.shuffled.repeats, 'time')}."


def _versions(config: Config, settings: Mapping[str, Settings]) -> Iterator[str]:
    names = ["snakemake", "numpy", "scipy", "pandas", "matplotlib"]
    for model in [*config.models.values(), *config.ensembles.values()]:
        if hasattr(model, "learner") and getattr(model, "method", "stack") == "stack":
            names += ["scikit-learn", *BOOSTERS.get(model.learner, [])]
        names += ["torch", "timm"] * hasattr(model, "pretrained")
    for own in settings.values():
        names += {"slides": ["openslide-bin"], "radiomics": ["SimpleITK"]}.get(own["kind"], [])
        names += ["pyradiomics"] * (own.get("engine") == "pyradiomics")
    for name in dict.fromkeys(names):
        for found in list(metadata.distributions(name=name))[:1]:
            yield f"{name} {found.version}"
