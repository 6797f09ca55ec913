"""Bounds the cache. What a config's results rest on stays; the rest goes after a grace period."""

import json
from collections.abc import Iterator, Set
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from msiscreen.pipeline.changes import Snapshot
from msiscreen.pipeline.tidying import RETIRED
from msiscreen.study.cache import STATE, Cache, digest
from msiscreen.study.outputs import discard, replacing

GRACE_DAYS = 30
CLAIMS = STATE / "claims"
UNUSED = STATE / "unused.json"


class Claim(BaseModel):
    """One config's hold on the cache, and the study as its last complete run saw it."""

    configfile: str
    overrides: str = ""
    keys: set[str] = set()
    snapshot: Snapshot | None = None

    @classmethod
    def of(cls, configfile: Path, overrides: dict[str, Any]) -> "Claim":
        # Relative where it can be, so that the study can be moved.
        path, study = configfile.resolve(), Path.cwd()
        name = path.relative_to(study) if path.is_relative_to(study) else path
        name = name if configfile.is_absolute() else configfile
        new = cls(configfile=str(name), overrides=digest(repr(overrides)) if overrides else "")
        return cls.read(new.path) or new

    @classmethod
    def read(cls, path: Path) -> "Claim | None":
        try:
            return cls.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    @property
    def path(self) -> Path:
        return CLAIMS / f"{digest(self.configfile, self.overrides)}.json"

    def save(self) -> None:
        with replacing(self.path) as partial:
            partial.write_text(self.model_dump_json(), encoding="utf-8")


def prune(claim: Claim, recent: Set[str], now: float) -> int:
    """After a complete run. `recent` keys were in use until it. Counts the entries gone."""
    cache, limit = Cache(), now - GRACE_DAYS * 86400
    unused = cache.stored().difference(claim.keys, *(own.keys for own in _other_claims(claim)))
    try:
        known = dict(json.loads(UNUSED.read_bytes()))
    except (FileNotFoundError, ValueError):
        known = {}
    since = {key: now if key in recent else known.get(key, now) for key in unused}
    expired = {key for key in unused if since[key] < limit}
    for key in expired:
        cache.remove(key)
    with replacing(UNUSED) as partial:
        partial.write_text(json.dumps({key: since[key] for key in unused - expired}))
    for folder in [*cache.leftovers(), *RETIRED.glob("*")]:
        if folder.stat().st_mtime < limit:
            discard(folder)
    return len(expired)


def _other_claims(own: Claim) -> Iterator[Claim]:
    """A claim lasts as long as its config file. One made with `--config` lasts to the next run."""
    for path in set(CLAIMS.glob("*.json")) - {own.path}:
        claim = Claim.read(path)
        if claim and not claim.overrides and Path(claim.configfile).exists():
            yield claim
        else:
            path.unlink()
