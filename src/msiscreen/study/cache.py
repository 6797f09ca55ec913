"""The content cache behind the rules. Deleting it costs only time."""

import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import xxhash

from msiscreen.study.outputs import discard, replacing

STATE = Path(".msiscreen")
_RECORD = "entry.json"
# Names the file in which uses are noted. It is in the environment so that workers inherit it.
_JOURNAL = "MSISCREEN_JOURNAL"


def digest(*parts: Any) -> str:
    """A key for JSON-ready values."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, sort_keys=True).encode())


def file_digest(path: Path) -> str:
    content = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            content.update(block)
    return content.hexdigest()


def stamp(path: Path | str) -> tuple[str, int, int, int]:
    """Changes when a file does, even if the new one has an older date: ctime cannot be set back."""
    status = os.stat(path)  # noqa: PTH116 (making a Path costs more than the call)
    return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns


@dataclass(frozen=True)
class Entry:
    """What one piece of work left: a JSON value, and any files."""

    value: Any
    files: dict[str, Path]
    is_new: bool = False


@dataclass
class Uses:
    """The keys that some work asked the cache for, and those of them that had to be computed."""

    keys: set[str] = field(default_factory=set)
    computed: set[str] = field(default_factory=set)


@contextmanager
def noting_uses() -> Iterator[Uses]:
    """What this process and its workers use within the block. It is filled in at the end."""
    uses = Uses()
    with tempfile.NamedTemporaryFile("r") as journal:
        os.environ[_JOURNAL] = journal.name
        try:
            yield uses
        finally:
            del os.environ[_JOURNAL]
            for line in journal:
                uses.keys.add(key := line[1:].rstrip())
                if line.startswith("+"):
                    uses.computed.add(key)


def _note(key: str, is_new: bool = False) -> None:
    if journal := os.environ.get(_JOURNAL):
        with Path(journal).open("a") as file:
            file.write(f"{'+' if is_new else '='}{key}\n")


@dataclass(frozen=True)
class Cache:
    root: Path = STATE / "cache"

    def find(self, key: str) -> Entry | None:
        """The entry, unless it is absent, cut short or written over."""
        folder = self._folder(key)
        try:
            record = json.loads((folder / _RECORD).read_bytes())
            entry = Entry(record["value"], {name: folder / name for name in record["files"]})
            # A file is read only if its date has moved: by a copy, a touch or an edit of its link.
            found = {name: _facts(entry.files[name], own) for name, own in record["files"].items()}
            if any(own[1:] != record["files"][name][1:] for name, own in found.items()):
                return None
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            return None
        if found != record["files"]:
            with suppress(OSError), replacing(folder / _RECORD, durable=False) as partial:
                partial.write_text(json.dumps({**record, "files": found}))
        _note(key)
        return entry

    def get(self, key: str, work: Callable[[Path], Any]) -> Entry:
        """The entry, made if need be by `work`, which may write files into the given folder."""
        if entry := self.find(key):
            return entry
        folder = self._folder(key)
        with self.scratch() as partial:
            value = work(partial)
            files = {file.name: _facts(file) for file in sorted(partial.iterdir())}
            record = json.dumps({"value": value, "files": files})
            (partial / _RECORD).write_text(record)
            folder.parent.mkdir(exist_ok=True)
            if folder.exists() and not self.find(key):
                shutil.rmtree(folder, ignore_errors=True)
            try:
                partial.rename(folder)
            except OSError:
                # Another job may have stored the same content first.
                if entry := self.find(key):
                    return entry
                raise
        _note(key, is_new=True)
        return Entry(json.loads(record)["value"], {name: folder / name for name in files}, True)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder on the cache's disk, for the length of the block."""
        folder = self.root / "partial" / secrets.token_hex(8)
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def workspace(self, key: str) -> Path:
        """A folder that outlasts a killed job, so that long work resumes. Its user removes it."""
        folder = self.root / "unfinished" / key
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def stored(self) -> set[str]:
        """The key of every entry."""
        groups = [group for group in self.root.glob("??") if group.is_dir()]
        return {group.name + entry.name for group in groups for entry in os.scandir(group)}

    def leftovers(self) -> list[Path]:
        """The scratch folders and workspaces that jobs have not removed."""
        return [*self.root.glob("partial/*"), *self.root.glob("unfinished/*")]

    def remove(self, key: str) -> None:
        discard(self._folder(key))

    def _folder(self, key: str) -> Path:
        return self.root / key[:2] / key[2:]


def _facts(file: Path, known: list[Any] | None = None) -> list[Any]:
    """A file's date, size and digest."""
    status = file.stat()
    facts = [status.st_mtime_ns, status.st_size]
    return known if known and known[:2] == facts else [*facts, file_digest(file)]
