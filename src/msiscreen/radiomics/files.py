"""Which files make up a scan or a mask. Imports nothing heavy."""

import os
from pathlib import Path
from typing import BinaryIO

from msiscreen.study.folders import files_under

NIFTI = (".nii", ".nii.gz", ".hdr", ".hdr.gz", ".img", ".img.gz")
NRRD = (".nrrd", ".nhdr")
METAIMAGE = (".mha", ".mhd")
LONGEST_HEADER = 1 << 22


def files_of(path: Path) -> list[Path]:
    """Every file whose content the reading of `path` may depend on, in a fixed order."""
    files = files_under(path)
    parts = [part for file in files if (part := other_part(file)) and part.is_file()]
    return list(dict.fromkeys(files + parts))


def has_suffix(path: Path, *suffixes: str) -> bool:
    return path.name.lower().endswith(suffixes)


def other_part(path: Path) -> Path | None:
    """The second file of an image that keeps its header and its voxels apart. It may not exist."""
    name = path.name.lower().removesuffix(".gz")
    if name.endswith((".hdr", ".img")):
        stem, suffix = path.name[: len(name) - 4], ".img" if name.endswith(".hdr") else ".hdr"
        endings = (suffix, suffix.upper(), f"{suffix}.gz", f"{suffix}.gz".upper())
        choices = [path.with_name(stem + ending) for ending in endings]
        return next((choice for choice in choices if choice.exists()), choices[0])
    if not has_suffix(path, *NRRD, *METAIMAGE):
        return None
    with path.open("rb") as file:
        fields = header_fields(file, nrrd=has_suffix(path, *NRRD))
    named = fields.get("data file") or fields.get("datafile") or fields.get("ElementDataFile")
    if not named or named.upper() == "LOCAL" or "\0" in named:
        return None
    return path.parent / named


def header_fields(file: BinaryIO, *, nrrd: bool) -> dict[str, str]:
    """The fields of a text header, leaving `file` at its end.

    A NRRD header ends at an empty line, and a MetaImage header at ElementDataFile. NRRD's own
    `key:=value` pairs keep the `=` at the start of their value.
    """
    fields = {}
    while file.tell() < LONGEST_HEADER and (line := file.readline(LONGEST_HEADER)):
        if nrrd and not line.rstrip(b"\r\n"):
            break
        key, found, value = os.fsdecode(line).partition(":" if nrrd else "=")
        if found and not key.startswith("#"):
            fields[key.strip()] = value.strip()
        if "ElementDataFile" in fields:
            break
    return fields
