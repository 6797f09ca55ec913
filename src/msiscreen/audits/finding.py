"""What an audit ends in."""

from typing import Literal, NamedTuple

Level = Literal["serious", "caution", "passed", "not run"]


class Finding(NamedTuple):
    """Serious findings head the report. A sentence names no patient and no file."""

    audit: str
    level: Level
    sentence: str
