"""Works out a study from its config, read-only: the cohort, each source's files, and the splits."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from msiscreen.study.cohort import Cohort, read_cohort
from msiscreen.study.config.models import Backbone
from msiscreen.study.config.sources import FileSource
from msiscreen.study.config.study import Config
from msiscreen.study.errors import Mistakes, StudyError
from msiscreen.study.files import SourceFiles, find_files
from msiscreen.study.folds import fit_names, require_both_classes, training_labels
from msiscreen.study.splits import LockedSplit, lock_split


@dataclass(frozen=True)
class Survey:
    config: Config
    cohort: Cohort
    files: dict[str, SourceFiles] = field(default_factory=dict)
    splits: dict[str, LockedSplit] = field(default_factory=dict)
    patients: dict[str, pd.DataFrame] = field(default_factory=dict)

    def having(self, source: str) -> pd.Index:
        """The included patients with data in a source, before any file is opened."""
        owners = (
            self.files[source].items if source in self.files else self.cohort.rows[source].index
        )
        return self.cohort.included.intersection(list(owners))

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
    for name, model in config.models.items():
        if isinstance(model, Backbone) and model.weights and not Path(model.weights).is_file():
            mistakes.add(
                f"models.{name}.weights: there is no file {model.weights}. Correct the path."
            )
    for target in survey.cohort.labels.columns:
        with mistakes.gather():
            _divide(survey, target, mistakes)
    mistakes.raise_any()
    return survey


def _divide(survey: Survey, target: str, mistakes: Mistakes) -> None:
    config, cohort = survey.config, survey.cohort
    split = lock_split(Path("splits", f"{target}.csv"), cohort.development(target), config.split)
    patients = cohort.assigned(target, split.table)
    survey.splits[target], survey.patients[target] = split, patients
    cv = patients.loc[patients["split"] == "cv", "label"]
    positives, negatives = int(cv.sum()), int((cv == 0).sum())
    folds = len(fit_names(patients)) - 1 if split.path.exists() else config.split.folds
    if min(positives, negatives) < max(folds, 5):
        raise StudyError(
            f"{config.patients}: {target} has {positives} positive and {negatives} negative patients "
            f"for cross-validation, and {folds} folds need at least {max(folds, 5)} of each. "
            f"Check targets.{target}, lower split.folds or split.test, or add patients."
        )
    if folds < 2:
        raise StudyError(
            f"{split.path}: all cv patients are in one fold. Give two or more, or none."
        )
    known = {*survey.files, *cohort.rows}
    for name, model in config.models.items():
        if known.issuperset(model.source):
            having = cohort.included
            for source in model.source:
                having = having.intersection(survey.having(source))
            with mistakes.gather():
                for fit in fit_names(patients):
                    labels = training_labels(patients, fit, having)
                    require_both_classes(labels, f"models.{name}, for {target},")
