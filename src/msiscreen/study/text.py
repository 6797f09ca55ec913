"""Opens a user's file, and turns its bytes into text."""

import gzip
import math
import re
import zlib
from itertools import islice
from pathlib import Path

import charset_normalizer

from msiscreen.study.errors import StudyError

MOST_BYTES = 500_000_000
# Bytes beyond ASCII. The group holds the way that Western text has them: alone, or two in a word.
_BEYOND_ASCII = re.compile(
    rb"(?=[\x80-\xff])(?:(.(?![\x80-\xff])|(?<=[A-Za-z])..[A-Za-z])|[\x80-\xff]+)"
)
_ACCENT_IN_UTF8 = re.compile(rb"\xc3[\xa1-\xbf]")


def at_home(path: str) -> Path:
    """The path with `~/` spelt out. Any other tilde is part of a name."""
    return Path(path).expanduser() if path.startswith("~/") else Path(path)


def read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise StudyError(f"{path}: no such file. Relative paths start at the study's folder.")
        with gzip.open(path) if path.suffix.casefold() == ".gz" else path.open("rb") as file:
            file.seek(MOST_BYTES)
            if file.read(1):
                raise StudyError(
                    f"{path}: over {MOST_BYTES // 10**6} MB. Remove unused data from it."
                )
            file.seek(0)
            return file.read()
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise StudyError(f"{path}: this gzip file is damaged. Copy it again.") from None
    except OSError as error:
        raise StudyError(f"{path}: {error.strerror}. Check the path and its permissions.") from None


def decoded(content: bytes, path: Path) -> str:
    """In one of the encodings that Excel and Notepad save."""
    # The library weighs whole sentences, and takes a table with a few Chinese words for Western.
    runs = [] if content.isascii() else list(islice(_BEYOND_ASCII.finditer(content), 1000))
    is_western = sum(run[1] is not None for run in runs) >= len(runs) / 2
    encodings = ["utf_8", "utf_16", "utf_32", "cp1252" if is_western else "gb18030"]
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False
    )
    # Valid Unicode is no accident, however odd its words look to the library.
    best = min(matches, key=lambda match: not match.encoding.startswith("utf"), default=None)
    text = str(best or "")
    # Binary files, unlike text in any encoding, hold the first control characters.
    if best is None or any(chr(code) in text[:4096] for code in range(1, 7)):
        raise StudyError(f"{path}: this is not readable text. Save it in the encoding UTF-8.")
    if best.encoding == "cp1252" and _ACCENT_IN_UTF8.search(content):
        raise StudyError(f"{path}: its rows are in different encodings. Export it again as UTF-8.")
    return text


def read_text(path: Path) -> str:
    return decoded(read_bytes(path), path)
