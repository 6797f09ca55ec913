"""Works out a study from its config, read-only: the cohort, each source's files, and the splits."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from msiscreen.pipeline.settings import Settings, TissueData, resolve_settings, resolve_tissue
from msiscreen.pipeline.shares import share_of
from msiscreen.study.characteristics import Characteristics, read_characteristics
from msiscreen.study.cohort import Cohort, read_cohort
from msiscreen.study.config.file_sources import FileSource
from msiscreen.study.config.imported import ImportedModel
from msiscreen.study.config.radiomics import RadiomicsSource
from msiscreen.study.config.study import Config
from msiscreen.study.errors import Mistakes, StudyError
from msiscreen.study.files import find_files
from msiscreen.study.folds import fit_names, require_both_classes, training_labels
from msiscreen.study.items import SourceFiles
from msiscreen.study.score_table import read_scores
from msiscreen.study.splits import LockedSplit, lock_split


@dataclass
class Survey:
    config: Config
    cohort: Cohort
    files: dict[str, SourceFiles] = field(default_factory=dict)
    splits: dict[str, LockedSplit] = field(default_factory=dict)
    patients: dict[str, pd.DataFrame] = field(default_factory=dict)
    settings: dict[str, Settings] = field(default_factory=dict)
    tissue: TissueData | None = None
    imported: "dict[str, pd.Series[float]]" = field(default_factory=dict)
    characteristics: Characteristics = field(default_factory=Characteristics)

    def having(self, source: str) -> pd.Index:
        """The included patients with data in a source, before any file is opened."""
        owners = (
            self.files[source].items if source in self.files else self.cohort.rows[source].index
        )
        return self.cohort.included.intersection(list(owners))

    def is_read_twice(self, source: str) -> bool:
        own = self.config.sources[source]
        if not isinstance(own, RadiomicsSource):
            return False
        listed = self.files[source].items.values() if source in self.files else []
        roles = {*own.patterns, *(role for items in listed for item in items for role in item)}
        return own.perturb or not roles.isdisjoint(["second_mask", "second_image"])

    @property
    def notes(self) -> list[str]:
        return [*self.cohort.notes, *(note for own in self.files.values() for note in own.notes)]


def survey_study(config: Config, mistakes: Mistakes | None = None) -> Survey:
    """Raises one error with every mistake that can be found without opening an image."""
    mistakes = mistakes or Mistakes()
    survey = None
    with mistakes.gather():
        survey = Survey(config, read_cohort(config, mistakes))
    if survey is None:
        raise StudyError(*mistakes.found)
    everyone = list(survey.cohort.patients.index)
    for name, source in config.sources.items():
        if isinstance(source, FileSource):
            with mistakes.gather():
                survey.files[name] = find_files(name, source, everyone, config.id)
            with mistakes.gather():
                survey.settings[name] = resolve_settings(name, source)
    if all(name in survey.settings for name, own in config.sources.items() if own.kind != "table"):
        with mistakes.gather():
            survey.tissue = resolve_tissue(config, survey.settings)
    with mistakes.gather():
        survey.characteristics = read_characteristics(config, survey.cohort)
    for name, model in config.models.items():
        if isinstance(model, ImportedModel):
            with mistakes.gather():
                survey.imported[name] = read_scores(model, config.id, survey.cohort)
        wants_icc = any(step.step == "icc" for step in getattr(model, "select", []))
        if wants_icc and not any(survey.is_read_twice(source) for source in model.source):
            mistakes.add(
                f"models.{name}.select: `icc` needs a second reading. Give its radiomics source "
                "`second_mask`, `second_image` or `perturb: true`."
            )
    for key, path in config.weight_files.items():
        if not Path(path).is_file():
            mistakes.add(f"{key}: there is no file {path}. Correct the path.")
    for target in survey.cohort.labels.columns:
        with mistakes.gather():
            _divide(survey, target, mistakes)
    mistakes.raise_any()
    return survey


def _divide(survey: Survey, target: str, mistakes: Mistakes) -> None:
    config, cohort = survey.config, survey.cohort
    path, sites = Path("splits", f"{target}.csv"), cohort.patients["site"]
    split = lock_split(path, cohort.development(target), config.split, sites)
    patients = cohort.assigned(target, split.table).assign(site=sites)
    survey.splits[target], survey.patients[target] = split, patients
    cv = patients.loc[patients["split"] == "cv", "label"]
    positives, negatives = int(cv.sum()), int((cv == 0).sum())
    is_given = split.path.exists() or config.split.by == "site"
    folds = len(fit_names(patients)) - 1 if is_given else config.split.folds
    if min(positives, negatives) < max(folds, 5):
        raise StudyError(
            f"{config.patients}: {target} has {positives} positive and {negatives} negative "
            f"patients for cross-validation, and {folds} folds need {max(folds, 5)} of each. "
            f"Check targets.{target}, lower split.folds or split.test, or add patients."
        )
    if folds < 2:
        raise StudyError(f"{split.path}: all cv patients are in one fold. Give two, or none.")
    known = {*survey.files, *cohort.rows}
    of_models = {}
    for name, model in config.models.items():
        if known.issuperset(model.source):
            having = survey.imported[name].index if name in survey.imported else cohort.included
            for source in model.source:
                having = having.intersection(survey.having(source))
            of_models[name] = having
            with mistakes.gather():
                for fit in fit_names(patients):
                    labels = training_labels(patients, fit, having)
                    require_both_classes(labels, f"models.{name}, for {target},")
    _try_shares(config, patients, of_models)


def _try_shares(config: Config, patients: pd.DataFrame, having: dict[str, pd.Index]) -> None:
    """A share that is too small would otherwise show only after the study's own fits."""
    wanted: list[tuple[str | None, list[float], list[str]]] = [
        (None, config.sensitivity.patients, config.analysed)
    ]
    if own := config.transfer:
        wanted.append((own.cohort, own.shares, own.models or config.transferable))
    for cohort, shares, models in wanted:
        if shares and (known := {name: having[name] for name in models if name in having}):
            share_of(patients, cohort, shares, 0, known, config.split.seed)
