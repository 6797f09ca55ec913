"""The container: a zip of JSON and safetensors that ends in its SHA-256, and is never unpacked."""

import hashlib
import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy

from msiscreen.study.errors import StudyError
from msiscreen.study.outputs import replacing

FORMAT = 1
MANIFEST, ARRAYS, CARD = "bundle.json", "arrays.safetensors", "card.txt"
MOST_BYTES = 16 * 10**9
MOST_BYTES_OF = {MANIFEST: 32 * 10**6, ARRAYS: 10**9}
SEAL = 64
_WEIGHTS = re.compile(r"weights/[0-9a-f]{16}\.safetensors")
# A terminal would obey these.
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")


class Weights:
    """A network's safetensors, which stay in the bundle until they are needed."""

    def __init__(self, path: Path, name: str, seal: bytes) -> None:
        self.path, self.name, self.seal = path, name, seal

    def __bytes__(self) -> bytes:
        with _opened(self.path) as archive:
            if archive.comment != self.seal:
                raise StudyError(f"{self.path} was replaced while it was in use. Start again.")
            return _read(archive, self.name)


def write_archive(manifest: Mapping[str, Any], card: str, path: Path) -> None:
    """`manifest` is JSON, but may also hold arrays, frames, and weights as bytes."""
    arrays: dict[str, np.ndarray] = {}
    weights: dict[str, bytes] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            arrays[name := str(len(arrays))] = np.ascontiguousarray(value)
            return {"$array": name}
        if isinstance(value, pd.DataFrame):
            return {"$frame": _frame_parts(value)}
        content = bytes(value)
        weights[name := f"weights/{hashlib.sha256(content).hexdigest()[:16]}.safetensors"] = content
        return {"$weights": name}

    text = json.dumps({"format": FORMAT, **manifest}, default=plain, allow_nan=False, indent=1)
    parts = {MANIFEST: text.encode(), CARD: card.encode(), ARRAYS: safetensors.numpy.save(arrays)}
    parts |= weights
    _require_within_limits(path, [(name, len(content)) for name, content in parts.items()])
    with replacing(path) as partial:
        with zipfile.ZipFile(partial, "w") as archive:
            archive.comment = bytes(SEAL)
            for name, content in parts.items():
                archive.writestr(zipfile.ZipInfo(name), content)
        seal = _seal_of(partial)
        with partial.open("r+b") as file:
            file.seek(-SEAL, 2)
            file.write(seal)


def read_archive(path: Path) -> tuple[dict[str, Any], str]:
    """The manifest as it was given, and the checksum."""
    if not path.is_file():
        raise StudyError(f"{path}: no such file. A study's are in results/TARGET/bundles.")
    with _opened(path) as archive:
        entries = archive.infolist()
        _require_within_limits(path, [(entry.filename, entry.file_size) for entry in entries])
        text = _read(archive, MANIFEST)
        if (version := json.loads(text)["format"]) > FORMAT:
            raise StudyError(
                f"{path} has format {version}, and this msiscreen reads up to {FORMAT}. Upgrade it."
            )
        names, seal = set(archive.namelist()), archive.comment
        strangers = [n for n in names - {MANIFEST, ARRAYS, CARD} if not _WEIGHTS.fullmatch(n)]
        # Nothing is compressed, so no bundle takes more memory than it takes disk.
        inflates = sum(entry.file_size for entry in entries) > path.stat().st_size
        if version != FORMAT or strangers or inflates or seal != _seal_of(path):
            raise zipfile.BadZipFile
        arrays = safetensors.numpy.load(_read(archive, ARRAYS))

        def revived(found: dict[str, Any]) -> Any:
            if found.keys() == {"$array"}:
                return arrays.pop(found["$array"])
            if found.keys() == {"$frame"}:
                return _frame(**found["$frame"])
            if found.keys() == {"$weights"}:
                return Weights(path.resolve(), archive.getinfo(found["$weights"]).filename, seal)
            return found

        _require_plain_text(json.loads(text))
        manifest = json.loads(text, object_hook=revived)
    del manifest["format"]
    return manifest, seal.decode()


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                yield archive
        except (
            *(zipfile.BadZipFile, zlib.error, safetensors.SafetensorError, EOFError, OSError),
            *(LookupError, ValueError, TypeError, RuntimeError),
        ):
            raise StudyError(
                f"{path} is cut short, altered or no bundle. Copy it again from its study."
            ) from None


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more than the size that the entry declares, whatever it would inflate to."""
    entry = archive.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    with archive.open(entry) as file:
        return file.read(entry.file_size)


def _require_within_limits(path: Path, sizes: list[tuple[str, int]]) -> None:
    for name, size in [*sizes, ("it", sum(size for _, size in sizes))]:
        if size > (most := MOST_BYTES_OF.get(name, MOST_BYTES)):
            part = name if name in MOST_BYTES_OF else "it"
            raise StudyError(
                f"{path}: {part} unpacks to {size / 1e6:,.0f} MB, over the limit of "
                f"{most / 1e6:,.0f} MB. Use a bundle of a smaller model."
            )


def _require_plain_text(value: Any) -> None:
    if isinstance(value, str) and _CONTROL.search(value):
        raise ValueError
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _require_plain_text(item)


def _seal_of(path: Path) -> bytes:
    content, left = hashlib.sha256(), path.stat().st_size - SEAL
    with path.open("rb") as file:
        while block := file.read(min(left, 1 << 20)):
            content.update(block)
            left -= len(block)
    return content.hexdigest().encode()


def _frame_parts(frame: pd.DataFrame) -> dict[str, Any]:
    numbers = frame.select_dtypes("number")
    texts = frame.drop(columns=numbers.columns).astype(object)
    return {
        "columns": list(frame.columns),
        "numbers": numbers.to_numpy(np.float64),
        "texts": [
            [name, column.where(column.notna(), None).tolist()] for name, column in texts.items()
        ],
    }


def _frame(columns: list[str], numbers: np.ndarray, texts: list[Any]) -> pd.DataFrame:
    words = pd.DataFrame(dict(texts), pd.RangeIndex(len(numbers)), dtype=object)
    values = pd.DataFrame(numbers, columns=[name for name in columns if name not in words])
    if len(set(columns)) < len(columns):
        raise ValueError
    return pd.concat([values, words], axis=1)[columns]
