"""The raw files that a source has for its patients."""

from dataclasses import dataclass, field

# One frame, slide or scan: the path of each of its parts, by role.
Item = dict[str, str]


@dataclass(frozen=True)
class SourceFiles:
    items: dict[str, list[Item]]
    unmatched: list[str]
    filtered: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
