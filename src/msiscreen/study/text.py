"""Turns a user's text file into text."""

from pathlib import Path

import charset_normalizer

from msiscreen.study.errors import StudyError

# What Excel and Notepad save. Left open, the guess often takes Western text for Central European.
ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252", "gb18030"]


def read_text(path: Path) -> str:
    match = charset_normalizer.from_path(path, cp_isolation=ENCODINGS, threshold=1).best()
    if match is None:
        raise StudyError(f"{path}: this is not readable text. Save it as UTF-8.")
    return str(match)
