"""All that is known of some patients, once their table and files have been read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from msiscreen.pipeline.rows import join_rows


@dataclass(frozen=True)
class Remark:
    """A warning about some patients. If it `bars`, none of them is ruled out."""

    patients: Any
    text: str
    bars: bool = True


@dataclass
class Evidence:
    """Frames have a row for each patient who has such data.

    `rows` is by source: a table's columns, a scan's features, or the look of images. `seen` is what
    each model of images made of them, and `risks` fills up as members are scored.
    """

    sites: "pd.Series[str]"
    rows: dict[str, pd.DataFrame] = field(default_factory=dict)
    seen: dict[str, pd.DataFrame] = field(default_factory=dict)
    risks: "dict[str, pd.Series[float]]" = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)

    @property
    def patients(self) -> pd.Index:
        return self.sites.index

    def joined(self, sources: Sequence[str], how: str) -> pd.DataFrame:
        if not sources:
            return pd.DataFrame(index=self.patients[:0])
        return join_rows({name: self.rows[name] for name in sources}, how)

    def without(self, source: str, members: Mapping[str, Any]) -> "Evidence":
        """A member's images are in its first source. It does without any others."""
        seen = {
            name: own[:0] if source == members[name].sources[0] else own
            for name, own in self.seen.items()
        }
        return replace(self, rows={**self.rows, source: self.rows[source][:0]}, seen=seen, risks={})
