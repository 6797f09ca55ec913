"""Starts a study from a shipped config."""

from pathlib import Path

from msiscreen.study.errors import StudyError, suggest
from msiscreen.study.shipped import SHIPPED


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
