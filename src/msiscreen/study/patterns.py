"""Matches a file pattern to patients. `{patient}` takes a whole ID, never a part of one."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from msiscreen.study.errors import StudyError
from msiscreen.study.values import fold

_TOKEN = re.compile(r"(\{patient\}|\*\*/|\*+|\?)")
_WILDCARDS = {"**/": "(?:[^/]*/)*", "?": "[^/]"}
_LETTER = r"[^\W_]"


@dataclass(frozen=True)
class Matches:
    files: dict[str, list[str]]
    unmatched: list[str]


def is_clutter(name: str) -> bool:
    """What operating systems leave in folders."""
    return name.startswith((".", "~$")) or name.casefold() in (
        "thumbs.db",
        "desktop.ini",
        "__macosx",
    )


def match_pattern(pattern: str, patients: Iterable[str], folders: bool = False) -> Matches:
    """Each patient's files (or folders, if `folders`), and the files that are no one's."""
    pattern = str(PurePosixPath(Path(pattern.replace("\\", "/")).expanduser()))
    pattern += "/*" if pattern.endswith("**") else ""
    ids = {fold(patient): patient for patient in patients}
    lengths = {len(key) for key in ids}
    whole = re.compile(r"(?P<id>[^\0]*)\0" + _regex(pattern, "(?P=id)"), re.DOTALL)
    start = len(PurePosixPath(pattern[: _TOKEN.search(pattern).start()] + "x").parts) - 1  # type: ignore[union-attr]
    inside: dict[str, set[str]] = {}
    found = Matches({}, [])
    for path in sorted(set(_walk("", list(PurePosixPath(pattern).parts), folders))):
        folded = "/".join(map(_key, path.split("/")))
        parts = PurePosixPath(folded).parts[start:]
        for part in parts:
            if part not in inside:
                pieces = (part[at : at + n] for n in lengths for at in range(len(part) - n + 1))
                inside[part] = ids.keys() & pieces
        candidates = set().union(*(inside[part] for part in parts))
        owners = sorted(ids[key] for key in candidates if whole.fullmatch(f"{key}\0{folded}"))
        if len(owners) > 1:
            raise StudyError(
                f"{path} matches the patients {' and '.join(owners)} in '{pattern}'. "
                "Make the pattern stricter, rename the file, or list the files in a `manifest`."
            )
        (found.files.setdefault(owners[0], []) if owners else found.unmatched).append(path)
    return found


def _key(text: str) -> str:
    # The guards keep spaces at the ends, and an ending such as .0, from being tidied away.
    return fold(f"|{text}|")[1:-1]


def _regex(pattern: str, patient: str) -> str:
    tokens = [token for token in _TOKEN.split(pattern) if token]
    pieces = []
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token == "{patient}":
            # Beside a star, the ID must not run on into more letters or digits.
            left = f"(?<!{_LETTER})" if before.endswith("*") else ""
            right = f"(?!{_LETTER})" if after.startswith("*") else ""
            pieces.append(left + patient + right)
        elif _TOKEN.fullmatch(token):
            pieces.append(_WILDCARDS.get(token, "[^/]*"))
        else:
            pieces.append(re.escape(_key(token)))
    return "".join(pieces)


def _walk(base: str, parts: list[str], folders: bool) -> Iterator[str]:
    """Every path that the pattern could match. Brackets and braces are plain characters."""
    if not parts:
        if Path(base).is_file() or folders:
            yield base
        return
    part, rest = parts[0], parts[1:]
    exact = str(PurePosixPath(base, part))
    if not _TOKEN.search(part) and Path(exact).exists():
        yield from _walk(exact, rest, folders)
        return
    if not Path(base or ".").is_dir():
        return
    with os.scandir(base or ".") as listing:
        entries = [entry for entry in listing if not is_clutter(entry.name)]
    prefix = base if base.endswith("/") or not base else base + "/"
    if part == "**":
        yield from _walk(base, rest, folders)
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(prefix + entry.name, parts, folders)
        return
    name = re.compile(_regex(part, ".+"), re.DOTALL)
    for entry in entries:
        if name.fullmatch(_key(entry.name)):
            if not rest and entry.is_symlink() and not Path(entry.path).exists():
                raise StudyError(f"{entry.path} links to nothing. Mount its disk, or remove it.")
            yield from _walk(prefix + entry.name, rest, folders)
