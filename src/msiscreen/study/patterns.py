"""Matches a file pattern to patients. `{patient}` takes a whole ID, never a part of one."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath

from msiscreen.study.errors import StudyError
from msiscreen.study.folders import is_clutter
from msiscreen.study.text import at_home
from msiscreen.study.values import fold

_TOKEN = re.compile(r"(\{patient\}|\*\*/|\*+|\?)")
_WILDCARDS = {"**/": "(?:[^/]*/)*", "?": "[^/]"}
_ANY_NAME = ("*", "**", "{patient}")
_LETTER = r"[^\W_]"
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Matches:
    files: dict[str, list[str]]
    unmatched: list[str]


def match_pattern(pattern: str, patients: Iterable[str], folders: bool = False) -> Matches:
    """Each patient's files (or folders, if `folders`), and the files that are no one's."""
    pattern = at_home(pattern.replace("\\", "/")).as_posix()
    pattern += "/*" if pattern.endswith("**") else ""
    parts = PurePosixPath(pattern).parts
    ids = {_key(patient): patient for patient in patients}
    lengths = {len(key) for key in ids}
    whole = re.compile(r"(?P<id>[^\0]*)\0" + _regex(pattern, "(?P=id)"), re.DOTALL)
    key_of, start = cache(_key), _start_of_the_id(pattern)

    # Looking up a name's pieces, and not trying every ID, keeps the time linear.
    @lru_cache(maxsize=1024)
    def ids_inside(name: str) -> set[str]:
        starts = [found.start() for found in start.finditer(name)]
        return ids.keys() & [name[at : at + length] for at in starts for length in lengths]

    span = _holding_the_id(pattern.split("/"))
    steps = [(part, re.compile(_regex(part, ".+"), re.DOTALL)) for part in parts]
    # A spreadsheet turns 007 into 7 but leaves 107, so only some patients would lose their files.
    unpadded = {key.lstrip("0"): key for key in ids if key.isdecimal()}
    found = Matches({}, [])
    astray: dict[str, tuple[str, str]] = {}
    for path in sorted(set(_walk("", steps, folders))):
        names = list(map(key_of, path.split("/")))
        folded = "/".join(names)
        candidates = {key for name in names[span] for key in ids_inside(name)}
        owners = [ids[key] for key in candidates if whole.fullmatch(f"{key}\0{folded}")]
        if len(owners) > 1:
            raise StudyError(
                f"{path} matches the patients {' and '.join(sorted(owners))} in '{pattern}'. "
                "Make the pattern stricter, rename the file, or list the files in a `manifest`."
            )
        # The study's own tables and its plan are UTF-8, and could not name such a file.
        shown = path if path.isascii() else path.encode(errors="replace").decode()
        if owners and shown != path:
            raise StudyError(f"{shown}: {_why_undecoded()}")
        if owners:
            found.files.setdefault(owners[0], []).append(path)
            continue
        found.unmatched.append(shown)
        for digits in _DIGITS.findall("/".join(names[span])):
            if (key := unpadded.get(digits.lstrip("0"))) and whole.fullmatch(f"{digits}\0{folded}"):
                astray.setdefault(ids[key], (path, digits))
    for patient, (path, digits) in astray.items():
        if patient not in found.files:
            raise StudyError(
                f"{path} writes the ID {patient} as {digits}. Give the table and the files the "
                "same leading zeros, and keep the column of IDs formatted as text."
            )
    return found


def _why_undecoded() -> str:
    if (encoding := sys.getfilesystemencoding()) != "utf-8":
        return f"this Python reads file names as {encoding}. Set PYTHONUTF8=1, and run again."
    return (
        "its name is not in UTF-8, as after unpacking an archive from Windows. Rename it, for "
        "instance with convmv."
    )


def _holding_the_id(parts: list[str]) -> slice:
    """The names along a path among which `{patient}` stands."""
    at = next(at for at, part in enumerate(parts) if "{patient}" in part)
    after = len(parts) - at - 1
    if "**" not in parts[:at]:
        return slice(at, at + 1)
    return slice(parts.index("**") if "**" in parts[at:] else -after - 1, -after or None)


def _start_of_the_id(pattern: str) -> re.Pattern[str]:
    """Matches wherever in a name the ID can begin."""
    before = pattern.partition("{patient}")[0].rpartition("/")[2]
    if before.endswith(("*", "?")):
        return re.compile(f"(?<!{_LETTER})")
    return re.compile(f"(?<={re.escape(_key(_TOKEN.split(before)[-1]))})" if before else "^")


def _key(text: str) -> str:
    # The guards keep spaces at the ends, and an ending such as .0, from being tidied away.
    return fold(f"|{text}|")[1:-1]


def _regex(pattern: str, patient: str) -> str:
    tokens = [token for token in _TOKEN.split(pattern) if token]
    pieces = []
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token == "{patient}":
            # Beside a wildcard, the ID must not run on into more letters or digits.
            left = f"(?<!{_LETTER})" if before.endswith(("*", "?")) else ""
            right = f"(?!{_LETTER})" if after.startswith(("*", "?")) else ""
            pieces.append(left + patient + right)
        elif _TOKEN.fullmatch(token):
            pieces.append(_WILDCARDS.get(token, "[^/]*"))
        else:
            pieces.append(re.escape(_key(token)))
    return "".join(pieces)


def _walk(base: str, steps: list[tuple[str, re.Pattern[str]]], folders: bool) -> Iterator[str]:
    """Every path that the pattern could match. Brackets and braces are plain characters."""
    if not steps:
        if folders or Path(base).is_file():
            yield base
        return
    (part, name), rest = steps[0], steps[1:]
    prefix = base if base.endswith("/") or not base else base + "/"
    try:
        if not _TOKEN.search(part) and os.path.exists(prefix + part):  # noqa: PTH110
            yield from _walk(prefix + part, rest, folders)
            return
        with os.scandir(base or ".") as listing:
            entries = [entry for entry in listing if not is_clutter(entry.name)]
    except NotADirectoryError:
        return
    except PermissionError:
        raise StudyError(f"{base}: reading it is not allowed. Change its permissions.") from None
    if part == "**":
        yield from _walk(base, rest, folders)
    for entry in entries:
        if part not in _ANY_NAME and not name.fullmatch(_key(entry.name)):
            continue
        path = prefix + entry.name
        if entry.is_symlink() and not Path(path).exists():
            raise StudyError(f"{path} links to nothing. Mount its disk, or remove it.")
        if part == "**":
            if entry.is_dir() and not (entry.is_symlink() and _loops(Path(path))):
                yield from _walk(path, steps, folders)
        elif rest:
            yield from _walk(path, rest, folders)
        elif folders or entry.is_file():
            yield path


def _loops(link: Path) -> bool:
    target = link.resolve()
    return any(parent.resolve().is_relative_to(target) for parent in link.parents)
