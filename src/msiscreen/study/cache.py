"""The content cache behind the rules. Deleting it costs only time."""

import json
import secrets
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xxhash

STATE = Path(".msiscreen")
_RECORD = "entry.json"


def digest(*parts: Any) -> str:
    """A key for JSON-ready values."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, sort_keys=True).encode())


def file_digest(path: Path) -> str:
    content = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            content.update(block)
    return content.hexdigest()


def stamp(path: Path) -> tuple[str, int, int, int]:
    """Changes when a file does, even if the new one has an older date: ctime cannot be set back."""
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns


@dataclass(frozen=True)
class Entry:
    """What one piece of work left: a JSON value, and any files."""

    value: Any
    files: dict[str, Path]
    is_new: bool = False


@dataclass(frozen=True)
class Cache:
    root: Path = STATE / "cache"

    def find(self, key: str) -> Entry | None:
        """The entry, unless it is absent or cut short."""
        folder = self._folder(key)
        try:
            record = json.loads((folder / _RECORD).read_bytes())
            sizes = {name: (folder / name).stat().st_size for name in record["sizes"]}
            value = record["value"]
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None
        if sizes != record["sizes"]:
            return None
        return Entry(value, {name: folder / name for name in sizes})

    def get(self, key: str, work: Callable[[Path], Any]) -> Entry:
        """The entry, made if need be by `work`, which may write files into the given folder."""
        if entry := self.find(key):
            return entry
        folder = self._folder(key)
        partial = self.root / "partial" / secrets.token_hex(8)
        partial.mkdir(parents=True)
        try:
            value = work(partial)
            sizes = {file.name: file.stat().st_size for file in sorted(partial.iterdir())}
            record = json.dumps({"value": value, "sizes": sizes})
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
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        return Entry(json.loads(record)["value"], {name: folder / name for name in sizes}, True)

    def workspace(self, key: str) -> Path:
        """A folder that outlasts a killed job, so that long work resumes. Its user removes it."""
        folder = self.root / "unfinished" / key
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _folder(self, key: str) -> Path:
        return self.root / key[:2] / key[2:]
