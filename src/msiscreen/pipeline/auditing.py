"""The job that runs a target's audits."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from msiscreen.audits import claims, shortcuts, subgroups
from msiscreen.audits.coverage import audit_coverage
from msiscreen.audits.duplicates import audit_duplicates
from msiscreen.audits.finding import Finding, Level
from msiscreen.audits.restated import audit_columns
from msiscreen.evaluation.metrics import with_calls
from msiscreen.pipeline.rows import read_rows
from msiscreen.report.results import TargetResults
from msiscreen.study.config.study import Config
from msiscreen.study.folds import read_patients
from msiscreen.study.index import bags_by_patient, read_index
from msiscreen.study.outputs import read_csv, write_csv

IMAGES_A_PATIENT = 8


def audit_models(
    spec: Mapping[str, Any],
    columns: pd.DataFrame,
    patients: Path,
    tables: Sequence[Path],
    duplicates: Sequence[Path],
    out: Mapping[str, Path],
) -> None:
    """`spec["inputs"]` names the files that each model reads: rows, or a source's index."""
    config = Config.model_validate_json(spec["config"])
    results = TargetResults(patients.parent, config.names, config.primary)
    predictions, primary = results.predictions, results.primary
    cv = read_patients(patients).query("split == 'cv'")
    by_model = predictions.groupby("model", sort=False)
    called = pd.concat([with_calls(own, config.rule_out) for _, own in by_model])
    own, behind = by_model.get_group(primary), models_behind(config, primary)
    groups = subgroups.grouped(columns.join(_completeness(predictions, behind)), cv.index)
    sited = cv[cv["site"] != ""]
    recognised = _recognised(config, spec["inputs"], predictions, sited["site"])
    leaning = shortcuts.shortcut_table(predictions, sited["site"], recognised)
    findings = [
        *audit_columns({path.stem: read_rows([path]) for path in tables}, cv["label"]),
        *(audit_duplicates(read_csv(path)) for path in duplicates),
        claims.audit_shuffled(results.table("shuffled") if config.shuffled else None),
        shortcuts.audit_sites(sited, leaning[leaning["model"] == primary].to_dict("records")),
        *audit_coverage(
            cv, {name: pd.Index(by_model.get_group(name)["patient"]) for name in config.models}
        ),
        *claims.audit_rule_out(results, config.rule_out),
        *claims.audit_size(results, config.rule_out),
        *claims.audit_risks(results, own),
        *subgroups.audit_subgroups(own, groups),
        *claims.audit_imported({name: config.models[name] for name in behind}),
    ]
    findings.sort(key=lambda finding: get_args(Level).index(finding.level))
    write_csv(pd.DataFrame(findings, columns=Finding._fields), out["audits"])
    write_csv(subgroups.subgroup_table(called, groups), out["subgroups"])
    write_csv(leaning, out["shortcuts"])


def models_behind(config: Config, name: str) -> list[str]:
    if name in config.models:
        return [name]
    inner = [own for member in config.ensembles[name].of for own in models_behind(config, member)]
    return list(dict.fromkeys(inner))


def _completeness(predictions: pd.DataFrame, members: list[str]) -> pd.DataFrame:
    """A threshold holds for the sources that it was set on, so lacking one makes a subgroup."""
    scored = predictions["model"].isin(members).groupby(predictions["patient"]).sum()
    words = (scored == len(members)).map({True: "complete", False: "incomplete"})
    is_mixed = len(members) > 1 and words.nunique() > 1
    return words.to_frame("the set of modalities").iloc[:, : int(is_mixed)]


def _recognised(
    config: Config,
    inputs: Mapping[str, list[str]],
    predictions: pd.DataFrame,
    sites: "pd.Series[str]",
) -> dict[str, float]:
    """By model, how well its inputs predict the site. An ensemble has its members' highest."""

    @cache
    def of_files(*files: Path) -> float:
        rows = _colours(files[0], sites.index) if files[0].suffix == ".csv" else read_rows(files)
        return shortcuts.inputs_predict_site(rows, sites)

    found = dict.fromkeys(config.names, np.nan)
    for name in found if sites.nunique() > 1 else []:
        areas = [found[own] for own in getattr(config.ensembles.get(name), "of", [])]
        if inputs[name]:
            areas.append(of_files(*map(Path, inputs[name])))
        elif name in config.models:
            own = predictions[predictions["model"] == name].set_index("patient")
            areas.append(shortcuts.inputs_predict_site(own[["score"]], sites))
        found[name] = np.fmax.reduce(areas)
    return found


def _colours(index: Path, patients: pd.Index) -> pd.DataFrame:
    """What tells scanners and stains apart in prepared images: colour, contrast and grain."""
    from msiscreen.study.bags import read_items

    found = {}
    for patient, bags in bags_by_patient(read_index(index)).items():
        if patient in patients:
            bag, count = bags[0]
            step = -(-count // IMAGES_A_PATIENT)
            stored = read_items(bag, slice(0, count, step))
            images = np.ascontiguousarray(np.moveaxis(stored, 3, 1), np.float32)
            channels = np.concatenate([images, images - np.roll(images, 1, axis=1)], axis=1)
            grain = np.abs(np.diff(channels, axis=2))
            measures = (channels.mean((2, 3)), channels.std((2, 3)), grain.mean((2, 3)))
            found[patient] = np.hstack(measures).mean(axis=0)
    return pd.DataFrame.from_dict(found, orient="index")
