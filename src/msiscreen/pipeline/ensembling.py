"""Jobs that fit an ensemble in every fold, and score patients with the stored fits."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from msiscreen.ensembles import joining
from msiscreen.evaluation.risk import Floats
from msiscreen.pipeline.apparent import predict_apparent
from msiscreen.pipeline.rows import read_rows, rows_digest
from msiscreen.study import folds
from msiscreen.study.cache import digest
from msiscreen.study.config.models import Ensemble
from msiscreen.study.fits import StoredFit, cached_fit, load_fit
from msiscreen.study.outputs import write_csv
from msiscreen.study.progress import Progress


class EnsembleJob:
    def __init__(
        self,
        spec: Mapping[str, Any],
        name: str,
        patients: Path,
        members: Sequence[Path],
        passed: Sequence[Path],
    ) -> None:
        self.spec, self.name = spec, name
        self.patients = folds.read_patients(patients)
        predictions = pd.concat([folds.read_predictions(path) for path in members])
        self.members = joining.member_table(predictions, self.patients.index)
        self.passed = read_rows(passed, how="outer")
        self.variants = joining.variants(name, Ensemble.model_validate(spec["model"]))

    def fit(self, folder: Path) -> None:
        progress = Progress("combinations", len(self.variants))
        for variant, own in self.variants.items():
            having = joining.patients_of(self.members, self.passed, own)
            for fit in folds.fit_names(self.patients):
                labels = folds.training_labels(self.patients, fit, having)
                seen = self.members.loc[labels.index, own.of].join(self.passed, rsuffix=".passed")
                key = digest(self.spec, own.of, rows_digest(seen), labels.tolist())
                cached_fit(key, partial(self._fit, labels, own), self._path(folder, variant, fit))
            progress.advance()

    def score(self, folder: Path, out: Path) -> None:
        tables = []
        for variant, own in self.variants.items():
            having = joining.patients_of(self.members, self.passed, own)
            score = partial(self._score, folder, variant)
            tables.append(folds.predict_all(variant, self.patients, having, score))
        write_csv(pd.concat(tables), out)

    def score_apparent(self, folder: Path, out: Path) -> None:
        """For a job whose members are their own apparent predictions."""
        having = joining.patients_of(self.members, self.passed, self.variants[self.name])
        score = partial(self._score, folder, self.name)
        write_csv(predict_apparent(self.name, self.patients, having, score), out)

    def _fit(self, labels: "pd.Series[int]", own: Ensemble) -> StoredFit:
        teams, seed = self.spec["teams"], self.spec["seed"]
        return joining.fit_ensemble(self.members, self.passed, labels, own, teams, seed)

    def _score(self, folder: Path, variant: str, fit: str, chosen: pd.Index) -> Floats:
        stored = load_fit(self._path(folder, variant, fit))
        return joining.predict_ensemble(stored, self.members.loc[chosen], self.passed)

    def _path(self, folder: Path, variant: str, fit: str) -> Path:
        # A combination's name can be longer than a file's may be.
        return folder / ("" if variant == self.name else digest(variant)[:12]) / f"{fit}.fit"
