"""Checks a study without fitting or writing anything, and shows who has which modality."""

from contextlib import chdir
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from msiscreen.cli.starting import require_folder
from msiscreen.evaluation.metrics import in_order
from msiscreen.pipeline.survey import Survey, survey_study
from msiscreen.report.wording import counted, split_title
from msiscreen.study.config.file import DEFAULT_CONFIG, read_config
from msiscreen.study.config.models import Learning
from msiscreen.study.config.study import Config
from msiscreen.study.errors import Mistakes, StudyError, some


def check_study(folder: Path, configfile: Path | None) -> None:
    require_folder(folder)
    config = read_config(configfile or folder / DEFAULT_CONFIG)
    with chdir(folder):
        survey = survey_study(config, _unknown_names(config))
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
    for note in survey.notes:
        console.print(f"Note: {note}")
    console.print("No problem found.")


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
    }
    for name, having in groups.items():
        own = patients.loc[having]
        labels = [own.loc[own["split"] == split, "label"] for split in splits]
        table.add_row(name, *(f"{len(some)} ({some.sum():.0f})" for some in labels))
    return table
