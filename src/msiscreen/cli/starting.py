"""The commands that start a study and check it."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from msiscreen.study.errors import StudyError, suggest
from msiscreen.study.shipped import SHIPPED

START = SHIPPED / "config" / "start.yaml"
commands = typer.Typer()
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]


@commands.command()
def init(
    folder: Folder,
    preset: Annotated[str | None, typer.Option(help="Start from a paper's settings.")] = None,
    patients: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Draft the config from this table.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The table's sheet.")] = None,
    id_column: Annotated[
        str | None, typer.Option("--id", metavar="COLUMN", help="Its column of patient IDs.")
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Its column to predict. By default, MSI.")
    ] = None,
) -> None:
    """Start a study from an annotated config, or draft one from a patient table."""
    if patients and preset:
        raise StudyError("A preset names its own columns. Give either --preset or --patients.")
    if not patients and (sheet or id_column or label):
        raise StudyError("--sheet, --id and --label describe a table. Give it as --patients.")
    if not patients:
        print(f"Wrote {start_study(folder, preset)}. Edit it, then run {_checking(folder)}.")
        return
    from msiscreen.cli.drafting.draft import draft_study
    from msiscreen.cli.drafting.writing import config_text, summary

    config = _new_config(folder)
    draft = draft_study(folder, patients, sheet, id_column, label)
    _write(config, config_text(draft, START.read_text(encoding="utf-8"), folder))
    print(*summary(draft), sep="\n")
    print(f"Wrote {config}. Confirm these guesses in it, then run {_checking(folder)}.")


@commands.command()
def check(
    folder: Folder = Path(),
    configfile: Annotated[Path | None, typer.Option(help="Check this config instead.")] = None,
) -> None:
    """Find all problems in config and data, and show who has which modality. Writes nothing."""
    from msiscreen.cli.checking import check_study

    require_folder(folder)
    check_study(folder, configfile)


def start_study(folder: Path, preset: str | None) -> Path:
    presets = {file.stem: file for file in sorted((SHIPPED / "config" / "presets").glob("*.yaml"))}
    if preset and preset.casefold() not in presets:
        raise StudyError(f"There is no preset '{preset}'. {suggest(preset, presets)}")
    config = _new_config(folder)
    _write(config, (presets[preset.casefold()] if preset else START).read_text(encoding="utf-8"))
    return config


def _new_config(folder: Path) -> Path:
    if folder.is_file():
        raise StudyError(f"{folder} is a file. Name a folder for the study.")
    config = folder / "config" / "config.yaml"
    if config.exists():
        raise StudyError(f"{config} exists already. Edit it, or choose another folder.")
    return config


def _write(config: Path, text: str) -> None:
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(text, encoding="utf-8")


def _checking(folder: Path) -> str:
    return f"`msiscreen check {shlex.quote(str(folder))}`"


def require_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise StudyError(f"{folder}: no such folder. Start a study with `msiscreen init {folder}`.")
