"""The commands that start a study and check it."""

from pathlib import Path
from typing import Annotated

import typer

from msiscreen.study.errors import StudyError, suggest
from msiscreen.study.shipped import SHIPPED

commands = typer.Typer()
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]


@commands.command()
def init(
    folder: Folder,
    preset: Annotated[str | None, typer.Option(help="Start from a paper's settings.")] = None,
) -> None:
    """Start a study from an annotated config."""
    print(f"Wrote {start_study(folder, preset)}. Edit it, then run `msiscreen check {folder}`.")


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
    if folder.is_file():
        raise StudyError(f"{folder} is a file. Name a folder for the study.")
    config = folder / "config" / "config.yaml"
    if config.exists():
        raise StudyError(f"{config} exists already. Edit it, or choose another folder.")
    start = presets[preset.casefold()] if preset else SHIPPED / "config" / "start.yaml"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_bytes(start.read_bytes())
    return config


def require_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise StudyError(f"{folder}: no such folder. Start a study with `msiscreen init {folder}`.")
