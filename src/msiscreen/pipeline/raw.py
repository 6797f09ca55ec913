"""What a raw item consists of on disk, and the digest of that content."""

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from msiscreen.study.cache import STATE, digest, file_digest, stamp
from msiscreen.study.names import COMPANIONS, resolve
from msiscreen.study.outputs import replacing

DIGESTS = STATE / "digests"
# Some disks keep dates to two seconds, so a younger file could change again and keep its stamp.
SETTLED_NS = 3 * 10**9

Items = Sequence[Mapping[str, str]]
Stamp = tuple[str, int, int, int]


def parts_of(kind: str, path: Path) -> list[Path]:
    """Every file that reading `path` may open."""
    return list(resolve(COMPANIONS[kind])(path)) if kind in COMPANIONS else [path]


def item_digest(kind: str, item: Mapping[str, Path]) -> str:
    """The same for the same content, whatever the files are called and wherever they lie."""
    return digest(
        {role: sorted(map(file_digest, parts_of(kind, path))) for role, path in item.items()}
    )


def stamps_of(kind: str, items: Items) -> list[Stamp]:
    paths = [path for item in items for path in item.values()]
    if kind not in COMPANIONS:
        return [stamp(path) for path in paths]
    return [stamp(part) for path in paths for part in parts_of(kind, Path(path))]


def with_paths(items: Items) -> list[dict[str, Path]]:
    return [{role: Path(path) for role, path in item.items()} for item in items]


class KnownDigests:
    """What a job last found in its raw files, so that one new slide has no others read again."""

    def __init__(self, output: Path) -> None:
        self.path = DIGESTS / digest(str(output))
        self._used: dict[str, list[str]] = {}
        try:
            self._known = dict(json.loads(self.path.read_bytes()))
        except (FileNotFoundError, ValueError):
            self._known = {}

    def of(self, kind: str, items: Items, stamps: Sequence[Stamp]) -> list[str]:
        key, latest = digest(kind, items, stamps), time.time_ns() - SETTLED_NS
        found = self._known.get(key) or [item_digest(kind, item) for item in with_paths(items)]
        if all(changed < latest for *_, changed in stamps):
            self._used[key] = found
        return list(found)

    def save(self) -> None:
        with replacing(self.path) as partial:
            partial.write_text(json.dumps(self._used))
