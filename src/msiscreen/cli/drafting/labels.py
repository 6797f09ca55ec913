"""Proposes the label's column and the meaning of its values. A doubtful value stays unplaced."""

import re
from collections import Counter
from dataclasses import dataclass

import pandas as pd

from msiscreen.cli.drafting.headers import LABEL, MSI, STAIN, Words
from msiscreen.study.columns import categories
from msiscreen.study.config.study import Target
from msiscreen.study.labels import read_labels
from msiscreen.study.spreadsheet import Table, header_key
from msiscreen.study.values import fold

POSITIVE, NEGATIVE, UNKNOWN, UNPLACED = "positive", "negative", "unknown", "unplaced"


def _meanings(positive: str, negative: str) -> dict[str, str]:
    return dict.fromkeys(positive.split(), POSITIVE) | dict.fromkeys(negative.split(), NEGATIVE)


# All are written with letters and digits alone.
_ANYWHERE = _meanings(
    "msih msihigh msi dmmr mmrd mmrdeficient",
    "mss msil msilow mssmsil msilmss nonmsih pmmr mmrp mmrproficient",
)
_UNDER_MSI = _meanings(
    "high unstable instable instabil deficient loss 高度不稳定",
    "low stable stabil proficient intact noloss 稳定 低度不稳定",
)
# Never `positive` and `negative`, nor + and -: a negative stain makes a positive case.
_UNDER_A_STAIN = _meanings("lost loss absent 缺失", "intact retained preserved present noloss")
_YES_OR_NO = _meanings("1 yes y true ja oui 是", "0 no n false nein non 否")
_NO_RESULT = dict.fromkeys(
    ("fail", "failed", "indeterminate", "equivocal", "notdone", "nottested", "nd", "pending"),
    UNKNOWN,
)
_YES_IS_MSI = Words("msih?", "dmmr", "mmrd", "loss", r"deficien\w+", r"instab\w+")
_YES_IS_UNCLEAR = Words("mss", "pmmr", "no[nt]?", r"test\w*", "done", "performed", "available")


@dataclass(frozen=True)
class Label:
    """`values` has, for each meaning, the values and how many cells hold them."""

    columns: list[str]
    values: dict[str, dict[str, int]]

    @property
    def name(self) -> str:
        if not self.columns or any(MSI.within(own) or STAIN.are(own) for own in self.columns):
            return "msi"
        if any(_letters(text) in _ANYWHERE for text in self.values[POSITIVE]):
            return "msi"
        return "_".join(re.findall(r"[^\W_]+", header_key(self.columns[0])))[:60] or "label"

    @property
    def has_both_classes(self) -> bool:
        return bool(self.values[POSITIVE] and self.values[NEGATIVE])

    def count(self, meaning: str) -> int:
        return sum(self.values[meaning].values())

    def read(self, table: Table) -> "pd.Series[int]":
        """The labels of the patients whose values are placed."""
        if not self.has_both_classes:
            return pd.Series(dtype=int)
        lists = {meaning: list(self.values[meaning]) for meaning in (POSITIVE, NEGATIVE)}
        target = Target.model_validate({"any_of": self.columns, **lists})
        return read_labels(table, self.name, target, pd.Index([])).dropna().astype(int)


def propose_label(table: Table, names: list[str], given: str | None) -> Label:
    if given:
        table.verbatim(given)
        return _label(table, [table.header(given) or given], is_given=True)
    single = [
        _label(table, [name])
        for name in names
        if MSI.within(name)
        or LABEL.are(name)
        or not _ANYWHERE.keys().isdisjoint(_first_words(table, name))
    ]
    found = [label for label in single if label.has_both_classes]
    if found:
        # A subtype of MSI, CIN or GS places some patients, and the status itself places all.
        return max(found, key=lambda own: (MSI.within(own.columns[0]), -own.count(UNPLACED)))
    if stains := [name for name in names if STAIN.are(name)]:
        return _label(table, stains)
    coded = [own for own in single if 1 < sum(map(len, own.values.values())) <= 6]
    return coded[0] if coded else _label(table, [])


def _first_words(table: Table, name: str) -> list[str]:
    return [_letters(text) for text in table.verbatim(name).unique()[:20] if text[:1].isalpha()]


def _letters(text: str) -> str:
    """Without what joins words. A sign or a question mark stays, since it can turn the meaning."""
    return re.sub(r"(?<=\w)[-_/ ]+(?=\w)", "", fold(text))


def _label(table: Table, columns: list[str], is_given: bool = False) -> Label:
    counts: Counter[str] = Counter()
    spelling: dict[str, str] = {}
    meanings = _ANYWHERE | _NO_RESULT
    for name in columns:
        for text, count in Counter(categories([table], name).dropna().tolist()).items():
            counts[spelling.setdefault(fold(text), text)] += count
        if STAIN.are(name):
            meanings |= _UNDER_A_STAIN
        elif MSI.within(name):
            meanings |= _UNDER_MSI
        is_clear = _YES_IS_MSI.within(name) if MSI.within(name) else is_given
        # Among 0, 1 and 2, the 1 may well be MSI-L.
        is_binary = {key for key in spelling if key.isdecimal()} <= {"0", "1"}
        if is_clear and is_binary and not (STAIN.are(name) or _YES_IS_UNCLEAR.within(name)):
            meanings |= _YES_OR_NO
    values: dict[str, dict[str, int]] = {own: {} for own in (POSITIVE, NEGATIVE, UNKNOWN, UNPLACED)}
    for text, count in counts.most_common():
        values[meanings.get(_letters(text), UNPLACED)][text] = count
    return Label(columns, values)
