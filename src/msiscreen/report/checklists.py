"""Reporting checklists, with the items that a run can answer filled in.

A form in `forms/` has each item's number and topic, the answer as text with `{Title}` for a
paragraph of the methods or `<name>` for a table, and what is left for the author.
"""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from msiscreen.report.results import TargetResults
from msiscreen.study.outputs import read_csv
from msiscreen.study.shipped import PACKAGE

TITLES = {"tripod_ai": "TRIPOD+AI", "stard": "STARD 2015", "clear": "CLEAR"}
_PART = re.compile(r"\{([^}]+)\}|<(\w+)>")


def filled_checklist(
    name: str, methods: Mapping[str, str], targets: Sequence[TargetResults]
) -> pd.DataFrame:
    """An item whose paragraphs and tables are all empty goes to the author."""

    def part(title: str, table: str) -> str:
        if title:
            return methods.get(title, "")
        having = [own.folder.name for own in targets if len(own.table(table))]
        return f"See {', '.join(f'{own}/tables/{table}.csv' for own in having)}." if having else ""

    rows = []
    for item, topic, form, left in read_csv(
        PACKAGE / "report" / "forms" / f"{name}.csv"
    ).to_numpy():
        parts = [text for found in _PART.findall(form) if (text := part(*found))]
        answer = " ".join([*parts, _PART.sub("", form).strip()]).strip() if parts else ""
        status = "for the author" if not answer else "in part" if left else "answered"
        rows.append((item, topic, status, answer, left if answer else ""))
    return pd.DataFrame(rows, columns=["item", "topic", "status", "answer", "still to add"])
