"""Writes what is passed on: the page, the methods text, the checklists and the workbook."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from msiscreen.report import models, patients, performance
from msiscreen.report.answer import answer
from msiscreen.report.blocks import Block, Chapter, Folded, Grid, Text
from msiscreen.report.checklists import TITLES, filled_checklist
from msiscreen.report.files import files
from msiscreen.report.methods import methods_text
from msiscreen.report.page import render_page
from msiscreen.report.results import TargetResults
from msiscreen.report.workbook import write_workbook
from msiscreen.study.config.study import Config
from msiscreen.study.outputs import replacing, write_csv


def write_report(
    spec: Mapping[str, Any],
    tables: Sequence[Path],
    manifests: Sequence[Path],
    page: Path,
    methods: Path,
    checklists: Sequence[Path],
    workbook: Path,
) -> None:
    config, folder = Config.model_validate_json(spec["config"]), page.parent
    names = config.names
    targets = [TargetResults(folder / name, names, config.primary) for name in config.targets]
    exhibits = [
        models.read_exhibits([path for path in manifests if path.is_relative_to(own.folder)])
        for own in targets
    ]
    paragraphs = methods_text(config, spec["settings"], targets)
    _write_text(methods, "\n".join(f"{title}\n{text}\n" for title, text in paragraphs.items()))
    filled = {path: filled_checklist(path.stem, paragraphs, targets) for path in checklists}
    for path, table in filled.items():
        write_csv(table, path)
    chapters = [
        _target(own, config, spec["figures"], shown)
        for own, shown in zip(targets, exhibits, strict=True)
    ]
    sections: dict[str, list[Block]] = {
        "Files": list(files(folder, config)),
        "Methods": [
            block
            for title, text in paragraphs.items()
            for block in (Text(title, "heading"), *map(Text, text.split("\n")))
        ],
        "Checklists": [_checklist(path, table) for path, table in filled.items()],
    }
    answers = {own.folder.name: list(answer(own, config)) for own in targets}
    _write_text(page, render_page(config.title, answers, [*chapters, Chapter("Study", sections)]))
    explained = [Path(one["table"]) for own in exhibits for one in own if one["table"]]
    write_workbook([*tables, *checklists, *explained], workbook)


def _target(
    results: TargetResults,
    config: Config,
    figures: Collection[str],
    exhibits: Sequence[models.Exhibit],
) -> Chapter:
    further = [one for one in exhibits if not one["model"]]
    sections = {
        "Audits": [*patients.audits(results, figures), *performance.reruns(results, config)],
        "Patients": patients.cohort(results, figures),
        "Discrimination": performance.discrimination(results),
        "Comparisons": performance.comparisons(results),
        "Calibration and benefit": performance.risks(results),
        "Pre-screening": performance.screening(results, config),
        "Sensitivity and transfer": models.explanations(
            results, [{**one, "model": None} for one in further]
        ),
        "Models": models.fitted_models(results, config),
        "Explanations": models.explanations(results, exhibits),
    }
    return Chapter(results.folder.name, {title: list(own) for title, own in sections.items()})


def _checklist(path: Path, table: pd.DataFrame) -> Block:
    counts = table["status"].value_counts().sort_index()
    tally = ", ".join(f"{count} {status}" for status, count in counts.items())
    shown = table.drop(columns="answer")
    note = f"checklists/{path.name} has the answers. The topics abridge the published items."
    grid = Grid([*map(str.capitalize, shown.columns)], shown.to_numpy().tolist(), note)
    return Folded(f"{TITLES[path.stem]}: {tally}", [grid])


def _write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")
