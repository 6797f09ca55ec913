"""Opens a user's file, and turns its bytes into text."""

import gzip
import math
import zlib
from pathlib import Path

import charset_normalizer

from msiscreen.study.errors import StudyError

# What Excel and Notepad save. Left open, the guess often takes Western text for Central European.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]
MOST_BYTES = 500_000_000


def at_home(path: str) -> Path:
    """The path with `~/` spelt out. Any other tilde is part of a name."""
    return Path(path).expanduser() if path.startswith("~/") else Path(path)


def read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise StudyError(f"{path}: no such file. Relative paths start at the study's folder.")
        content = b""
        if path.stat().st_size <= MOST_BYTES:
            with gzip.open(path) if path.suffix.casefold() == ".gz" else path.open("rb") as file:
                content = file.read(MOST_BYTES + 1)
        if max(path.stat().st_size, len(content)) > MOST_BYTES:
            raise StudyError(f"{path}: over {MOST_BYTES // 10**6} MB. Remove unused data from it.")
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise StudyError(f"{path}: this gzip file is damaged. Copy it again.") from None
    except OSError as error:
        raise StudyError(f"{path}: {error.strerror}. Check the path and its permissions.") from None
    return content


def decoded(content: bytes, path: Path) -> str:
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # Valid Unicode is no accident, however odd its words look to the library.
    text = str(min(matches, key=lambda match: not match.encoding.startswith("utf"), default=""))
    # Binary files, unlike text in any encoding, hold the first control characters.
    if not matches or any(chr(code) in text[:4096] for code in range(1, 7)):
        raise StudyError(f"{path}: this is not readable text. Save it as UTF-8 text.")
    return text


def read_text(path: Path) -> str:
    return decoded(read_bytes(path), path)
