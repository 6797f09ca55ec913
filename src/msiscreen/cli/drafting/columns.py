"""Proposes which columns a model uses, and says why each other one is left out."""

import re
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from msiscreen.audits.restated import restating
from msiscreen.cli.drafting.headers import CLINICAL, CODED, LEFT_OUT
from msiscreen.study.characteristics import MOST_DESCRIBED
from msiscreen.study.cohort import RESERVED
from msiscreen.study.columns import UnusableColumn, categories, feature
from msiscreen.study.config.models import Learning
from msiscreen.study.spreadsheet import Table, header_key
from msiscreen.study.values import fold

_CODE = re.compile(r"(?:\d|[iv]+)[a-d]?\d?|x|is")
NOT_CLINICAL = "usable, if it is known before the test"


@dataclass(frozen=True)
class Columns:
    """`used` has what each column holds, and `left_out` why. `coded` are among the used."""

    used: dict[str, str] = field(default_factory=dict)
    coded: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)


def propose_columns(table: Table, names: list[str], labels: "pd.Series[int]") -> Columns:
    found: dict[str, pd.Series[Any]] = {}
    coded, left_out = [], {}
    for name in names:
        if reason := _reason_in_the_name(name):
            left_out[name] = reason
            continue
        try:
            found[name] = feature([table], name, table.cells.index, as_category=False)
        except UnusableColumn as error:
            codes = categories([table], name)
            # A stage of 1, 2 and 3C is no typo, but anywhere else the user must decide.
            if CODED.within(name) and all(_CODE.fullmatch(fold(own)) for own in codes.dropna()):
                found[name] = codes
                coded.append(name)
            else:
                left_out[name] = error.cause
    left_out |= {name: reason for name, own in found.items() if (reason := _flaw(own))}
    rows = pd.DataFrame({name: own for name, own in found.items() if name not in left_out})
    left_out |= {name: f"restates the label: {how}" for name, how in restating(rows, labels)}
    usable = [name for name in found if name not in left_out]
    # In so wide a table, the rest is mostly molecular data, which can stand in for the label.
    if len(usable) > MOST_DESCRIBED and any(map(CLINICAL.within, usable)):
        left_out |= {name: NOT_CLINICAL for name in usable if not CLINICAL.within(name)}
    return Columns(
        {name: _content(own) for name, own in found.items() if name not in left_out},
        [name for name in coded if name not in left_out],
        {name: left_out[name] for name in names if name in left_out},
    )


def _reason_in_the_name(name: str) -> str | None:
    if header_key(name) in map(header_key, RESERVED):
        return "a name that the study's own tables use"
    for reason, groups in LEFT_OUT.items():
        if any(words.within(name) for words in groups):
            return reason
    return None


def _flaw(column: "pd.Series[Any]") -> str | None:
    if (empty := column.isna().mean()) > Learning.model_fields["max_missing"].default:
        return f"empty for {empty:.0%} of the patients"
    if column.nunique() < 2:
        return "the same for everyone"
    if pd.api.types.is_numeric_dtype(column) and (column.diff().iloc[1:] == 1).all():
        return "counts the rows"
    return None


def _content(column: "pd.Series[Any]") -> str:
    if pd.api.types.is_numeric_dtype(column):
        return f"numbers from {column.min():.4g} to {column.max():.4g}"
    return f"{column.nunique()} categories"
