"""All that is known of some patients, once their table and files have been read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd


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

    def joined(self, sources: Sequence[str], how: Any) -> pd.DataFrame:
        """As `pipeline.rows.read_rows` joins a study's files."""
        tables = [self.rows[name] for name in sources]
        if len(tables) < 2:
            return tables[0] if tables else pd.DataFrame(index=self.patients[:0])
        return pd.concat([self.rows[n].add_prefix(f"{n}.") for n in sources], axis=1, join=how)

    def without(self, source: str, members: Mapping[str, Any]) -> "Evidence":
        seen = {n: own[:0] if source in members[n].sources else own for n, own in self.seen.items()}
        return replace(self, rows={**self.rows, source: self.rows[source][:0]}, seen=seen, risks={})
