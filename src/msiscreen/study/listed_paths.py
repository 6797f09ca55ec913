"""Finds the files that a manifest lists, though it was typed on another machine."""

import os
import stat
import unicodedata
from functools import cache
from typing import NamedTuple

from msiscreen.study.text import at_home


class Listed(NamedTuple):
    """`real` is the path with links followed, and empty if nothing is there."""

    path: str
    real: str = ""
    is_folder: bool = False


class Locator:
    """A path starts at the study's folder or, if nothing is there, at the manifest's.

    It keeps to strings and remembers folders, since pathlib would take most of the time.
    """

    def __init__(self, manifest: str) -> None:
        self._beside = at_home(manifest).parent
        self._prefixes = cache(self._possible_prefixes)
        self._real = cache(os.path.realpath)
        self._spellings = cache(_spellings)

    def find(self, text: str) -> Listed:
        folder, slash, name = text.replace("\\", "/").rstrip("/").rpartition("/")
        paths = [prefix + name for prefix in self._prefixes(folder + slash)]
        for path in paths:
            if found := self._at(path):
                return found
        for path in paths:
            if found := self._at(self._respelt(path)):
                return found
        return Listed(paths[0])

    def _possible_prefixes(self, folder: str) -> list[str]:
        own = at_home(folder)
        return [str(start / "_")[:-1] for start in (own, self._beside / own)]

    def _at(self, path: str) -> Listed | None:
        try:
            mode = os.lstat(path).st_mode
            if stat.S_ISLNK(mode):
                real = os.path.realpath(path, strict=True)
                return Listed(path, real, stat.S_ISDIR(os.lstat(real).st_mode))
        except (OSError, ValueError):
            return None
        folder, slash, name = path.rpartition("/")
        return Listed(path, f"{self._real(folder + slash)}/{name}", stat.S_ISDIR(mode))

    def _respelt(self, path: str) -> str:
        """Windows and macOS ignore letter case, and macOS stores accents apart from letters."""
        found = ""
        for name in path.split("/"):
            alike = self._spellings(found).get(_key(name), [])
            found += f"{alike[0] if len(alike) == 1 else name}/"
        return found[:-1]


def _spellings(folder: str) -> dict[str, list[str]]:
    try:
        names = os.listdir(folder or ".")  # noqa: PTH208
    except (OSError, ValueError):
        return {}
    spellings: dict[str, list[str]] = {}
    for name in names:
        spellings.setdefault(_key(name), []).append(name)
    return spellings


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
