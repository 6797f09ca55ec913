"""The files that make up one slide: several formats keep their pixels beside the named file."""

import re
from pathlib import Path


def files_of(path: Path) -> list[Path]:
    """Every file whose content a reader of this slide may depend on, in a fixed order."""
    if path.is_dir():
        return dicom_files(path)
    suffix = path.suffix.lower()
    if suffix == ".mrxs":
        return [path, *_files_in(path.with_suffix(""))]
    if suffix in {".vms", ".vmu"}:
        return [path, *_named_in(path)]
    if _is_dicom(path):
        # OpenSlide looks through the whole folder for other levels of the same series.
        return [path, *(file for file in dicom_files(path.parent) if file != path)]
    return [path]


def dicom_files(folder: Path) -> list[Path]:
    return [file for file in _files_in(folder) if _is_dicom(file)]


def _files_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if file.is_file()) if folder.is_dir() else []


def _is_dicom(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def _named_in(index: Path) -> list[Path]:
    """Hamamatsu's index is an INI file, some of whose values name the files beside it."""
    text = index.read_text(encoding="utf-8", errors="surrogateescape")
    values = {value.strip() for value in re.findall("=(.*)", text)}
    return [file for file in _files_in(index.parent) if file.name in values and file != index]
