"""Checks a study without fitting or writing anything, and shows who has which modality."""

from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from msiscreen.audits.duplicates import MOST_NAMED, duplicate_table, refuse_leaks, same_bytes
from msiscreen.audits.restated import audit_columns
from msiscreen.evaluation.predictions import in_order
from msiscreen.pipeline.copies import raw_images
from msiscreen.pipeline.survey import Survey, survey_study
from msiscreen.report.wording import counted, split_title
from msiscreen.study.config.file import DEFAULT_CONFIG, read_config
from msiscreen.study.config.file_sources import FileSource
from msiscreen.study.config.models import Learning
from msiscreen.study.config.study import Config
from msiscreen.study.errors import Mistakes, StudyError, some


def check_study(folder: Path, configfile: Path | None) -> None:
    config = read_config(configfile or folder / DEFAULT_CONFIG)
    with chdir(folder):
        survey = survey_study(config, _unknown_names(config))
        warnings = [*_restated(survey), *_copies(survey)]
    console = Console(markup=False, highlight=False, emoji=False)
    left_out = survey.cohort.patients["left_out"]
    console.print(f"{counted(len(left_out), 'patient')} in all.")
    for reason, count in left_out[left_out != ""].value_counts().items():
        console.print(f"Left out: {count} ({reason}).")
    for target in config.targets:
        console.print(_modalities(survey, target))
    for name, rows in survey.cohort.rows.items():
        numbers = list(rows.select_dtypes("number").columns)
        texts = [column for column in rows.columns if column not in numbers]
        for kind, columns in (("numbers", numbers), ("categories", texts)):
            if columns:
                console.print(f"{name}, as {kind}: {some(columns, 12)}.")
    for name, files in survey.files.items():
        found = counted(sum(map(len, files.items.values())), "file")
        strays = f" ({some(files.unmatched, 3)})" if files.unmatched else ""
        console.print(
            f"{name}: {found} matched, {len(files.unmatched)} matched no patient{strays}."
        )
    if survey.files:
        console.print("Only a run opens the files. It lists any that are damaged, and goes on.")
    for note in survey.notes:
        console.print(f"Note: {note}")
    for warning in warnings:
        console.print(f"Warning: {warning}")
    console.print(f"{counted(len(warnings), 'warning')}." if warnings else "No problem found.")


def _restated(survey: Survey) -> Iterator[str]:
    for target, patients in survey.patients.items():
        labels = patients.loc[patients["split"] == "cv", "label"]
        for finding in audit_columns(survey.cohort.rows, labels):
            if finding.level == "serious":
                yield f"{target}: {finding.sentence}"


def _copies(survey: Survey) -> Iterator[str]:
    """Raises for a copy across a split, as the run would."""
    images, included = [], set(survey.cohort.included)
    for name, found in survey.files.items():
        source = survey.config.sources[name]
        assert isinstance(source, FileSource)
        role = next(iter(source.roles))
        owned = [
            (id_, item[role]) for id_ in included & found.items.keys() for item in found.items[id_]
        ]
        images += raw_images(name, source.kind, owned)
    copies = duplicate_table(same_bytes(images))
    refuse_leaks(copies, survey.patients)
    groups = [own for _, own in copies.groupby("image")]
    for own in groups[:MOST_NAMED]:
        files = [f"{row.file} (patient {row.patient})" for row in own.itertuples()]
        yield f"{some(files)} are the same image. Keep it under one patient."
    if len(groups) > MOST_NAMED:
        yield f"{len(groups) - MOST_NAMED} more images are under two patients."


def _unknown_names(config: Config) -> Mistakes:
    """What only the libraries can tell: each is imported only if the config needs it."""
    mistakes = Mistakes()
    for part, specs in (("models", config.models), ("ensembles", config.ensembles)):
        for name, spec in specs.items():
            try:
                if network := getattr(spec, "network", None) or getattr(spec, "encoder", None):
                    from msiscreen.networks.backbones import check_name

                    check_name(network)
                if isinstance(spec, Learning) and spec.grid:
                    from msiscreen.tabular.search import candidates, learner_of

                    candidates(learner_of(spec, columns=1), spec)
            except StudyError as error:
                mistakes.add(f"{part}.{name}: {error}")
    return mistakes


def _modalities(survey: Survey, target: str) -> Table:
    patients = survey.patients[target]
    splits = in_order(patients["split"])
    table = Table(f"{target}: patients (positive)", *map(split_title, splits), box=box.SIMPLE_HEAD)
    groups = {
        "all": patients.index,
        **{name: survey.having(name) for name in survey.config.sources},
        **{f"{name} (scores)": scores.index for name, scores in survey.imported.items()},
    }
    for name, having in groups.items():
        own = patients.loc[having]
        labels = [own.loc[own["split"] == split, "label"] for split in splits]
        table.add_row(name, *(f"{len(some)} ({some.sum():.0f})" for some in labels))
    return table
