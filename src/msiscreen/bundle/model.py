"""What `msiscreen.load` gives."""

from pathlib import Path

import pandas as pd

from msiscreen.bundle.card import card_of
from msiscreen.bundle.opening import Opened
from msiscreen.bundle.patients import Files, Given, Place, read_patients
from msiscreen.bundle.scoring import calls, score_patients, workspace
from msiscreen.study.config.study import RuleOut, Target
from msiscreen.study.errors import StudyError
from msiscreen.study.outputs import write_csv


class Bundle:
    """A frozen model, with all that it needs to score raw data. For research use only.

    `table` is a path or a frame, one row a patient. `files` is by source, as `{"he":
    "slides/{patient}.svs"}`. `site` is that of all the patients, and `id` names the column of IDs
    if the study called it something else.
    """

    def __init__(self, path: Place) -> None:
        self._opened = Opened(Path(path))
        self.manifest = self._opened.manifest

    @property
    def card(self) -> str:
        return card_of(self.manifest)

    def predict(
        self,
        table: Place | pd.DataFrame,
        files: Files | None = None,
        *,
        site: str | None = None,
        id: str | None = None,
        sheet: str | None = None,
        out: Place | None = None,
        explain: Place | None = None,
        cores: int | None = None,
    ) -> pd.DataFrame:
        """`patient, probability, call, sources_used, warnings, notice`, in the table's order.

        With `out` it is also written there, and a run that is cut short resumes. `explain` is a
        folder for a page about each patient.
        """
        given, target = Given(table, files, site, id, sheet), None if out is None else Path(out)
        if target:
            self._require_free(target, given)
        if explain is not None and Path(explain).is_file():
            raise StudyError(f"{explain} is a file. Name a folder for the pages.")
        patients = read_patients(self.manifest, given)
        with workspace(target, bool(patients.files)) as scratch:
            scored = score_patients(self._opened, patients, scratch, cores, explain is not None)
            found = calls(self.manifest, scored)
            if target:
                # pandas' own type of string is slow to go through.
                write_csv(found.astype(object).astype({"probability": float}), target)
            if explain is not None:
                from msiscreen.bundle.pages import write_pages

                write_pages(self._opened, scored, found, Path(explain))
        return found

    def calibrate(
        self,
        table: Place | pd.DataFrame,
        files: Files | None = None,
        *,
        out: Place,
        site: str | None = None,
        id: str | None = None,
        sheet: str | None = None,
        label: Target | None = None,
        promise: RuleOut | None = None,
        prevalence: float | None = None,
        cores: int | None = None,
    ) -> str:
        """Writes a bundle that is fitted to these labelled patients' sites, and gives the report.

        `label` and `promise` are by default the study's. `prevalence` is the site's, if these
        patients were picked by their label.
        """
        from msiscreen.bundle.calibrating import calibrate, labels_of
        from msiscreen.bundle.opening import save

        given, label = Given(table, files, site, id, sheet), label or self.manifest.label
        self._require_free(Path(out), given)
        patients = read_patients(self.manifest, given, label.columns)
        labels = labels_of(self.manifest, patients, label)
        with workspace(Path(out), bool(patients.files)) as scratch:
            scored = score_patients(self._opened, patients, scratch, cores)
            promise = promise or self.manifest.promise
            manifest, report = calibrate(self._opened, scored, labels, promise, prevalence)
            save(manifest, Path(out))
        return report

    def _require_free(self, out: Path, given: Given) -> None:
        if out.is_dir():
            raise StudyError(f"{out} is a folder. Name a file to write.")
        for path in [self._opened.path, given.table, *(given.files or {}).values()]:
            if not isinstance(path, pd.DataFrame) and out.resolve() == Path(path).resolve():
                raise StudyError(f"{out} is also an input, and would be lost. Name a new file.")
