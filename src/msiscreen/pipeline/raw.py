"""What a raw item consists of on disk, and the digest of that content."""

from collections.abc import Mapping
from pathlib import Path

from msiscreen.study.cache import digest, file_digest
from msiscreen.study.names import COMPANIONS, resolve


def parts_of(kind: str, path: Path) -> list[Path]:
    """Every file that reading `path` may open."""
    return list(resolve(COMPANIONS[kind])(path)) if kind in COMPANIONS else [path]


def item_digest(kind: str, item: Mapping[str, Path]) -> str:
    """The same for the same content, whatever the files are called and wherever they lie."""
    return digest(
        {role: sorted(map(file_digest, parts_of(kind, path))) for role, path in item.items()}
    )
