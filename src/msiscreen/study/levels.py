"""Makes the categories of other patients those of the study's own, or says where they are not."""

from collections.abc import Iterable, Iterator

import pandas as pd

from msiscreen.study.errors import StudyError, some
from msiscreen.study.spreadsheet import each, header_key
from msiscreen.study.values import fold, meaning

FEWEST_TO_REFUSE = 5


def respelt(column: "pd.Series[str]", known: Iterable[str]) -> "pd.Series[str]":
    """Each category that is not `known` becomes its known synonym, if it has one."""
    spellings = {fold(text): text for text in known}
    by_meaning = {meaning(text): text for text in spellings.values()}

    def respell(text: str) -> str:
        is_kept = pd.isna(text) or fold(text) in spellings
        return text if is_kept else by_meaning.get(meaning(text), text)

    return each(column, respell)


def unified(rows: pd.DataFrame, own: pd.Index) -> pd.DataFrame:
    """Of synonyms, every patient gets the one that most of the study's `own` patients have."""
    rows = rows.copy()
    for name in rows.select_dtypes(exclude="number"):
        counts = rows[name].reindex(own).value_counts().sort_index().sort_values(kind="stable")
        rows[name] = respelt(rows[name], {meaning(text): text for text in counts.index}.values())
    return rows


def unseen(
    source: str, rows: pd.DataFrame, cohorts: "pd.Series[str]", defining: Iterable[str]
) -> Iterator[str]:
    """Notes on categories that only external patients have. Where most have them, it raises.

    `cohorts` has each included patient's external cohort, or nothing for the study's own. In the
    columns `defining` those, they are bound to differ.
    """
    refusals, expected = [], set(map(header_key, defining))
    for name in rows.select_dtypes(exclude="number"):
        groups = dict(list(rows[name].reindex(cohorts.index).dropna().groupby(cohorts)))
        # No model reads a column that never varies.
        if len(known := sorted(set(groups.pop("", [])))) < 2:
            continue
        for cohort, texts in groups.items():
            if (new := texts[~texts.isin(known)]).empty:
                continue
            found = (
                f"external.{cohort}: {len(new)} of {len(texts)} patients, such as {new.index[0]}, "
                f"have {some(sorted(set(new)))} in '{name}', and the study has {some(known)}."
            )
            is_most = len(new) >= FEWEST_TO_REFUSE and len(new) > len(texts) / 2
            if is_most and header_key(str(name)) not in expected:
                remedy = f"Write them the same way, empty those cells, or take it out of {source}."
                refusals.append(f"{found} {remedy}")
            else:
                yield f"{found} Models read those cells as empty."
    if refusals:
        raise StudyError(*refusals)
