"""What the text of one cell means: a name, no value, a number or a date."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date

from dateutil import parser as dates

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "null", "<na>", "#n/a", "?", "??", "unknown", "missing"}
    | {"not available", "[not available]", "[not applicable]", "[not evaluated]", "[unknown]"}
)
# A dash can be a real category, such as a stain's result, but never a number or a date.
NO_QUANTITY = MISSING | {"-", "--", "–", "—", ".", "none", "nd", "not done", "#div/0!", "#value!"}

_WHOLE = re.compile(r"(-?\d+)[.,]0+")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([, ']\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([. ']\d{3})+(,\d*)?"),
}
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    r"|\d\d?[-. ]+[a-z]{3,9}[-., ]+\d\d(\d\d)?|[a-z]{3,9}\.? \d\d?,? \d{4})([ t]\d\d?:\d\d.*)?"
)
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]")


def tidy(text: str) -> str:
    """Without stray spaces, and with accents in one form."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\u200b", "")
    return " ".join(text.split())


def whole(text: str) -> str:
    """Excel turns 12 into 12.0."""
    return text[:-2] if text.endswith((".0", ",0")) and _WHOLE.fullmatch(text) else text


def fold(text: str) -> str:
    """The form in which two spellings of one ID, label or category are equal."""
    text = tidy(text).casefold()
    return whole(text if text.isascii() else re.sub("[‐-―−]", "-", text))


def _digits(text: str) -> str:
    # A laboratory result at a limit, such as <0.5, is read as that limit.
    return text.casefold().replace("−", "-").lstrip("<>≤≥= ").removesuffix("%").strip()


def number(text: str, decimal: str) -> float | None:
    """The number that a cell holds with this decimal mark, or None."""
    digits = _digits(text)
    if _GROUPED[decimal].fullmatch(digits):
        digits = re.sub(rf"[^\d+\-{decimal}]", "", digits)
    elif decimal == "," and "." in digits:
        return None
    digits = digits.replace(decimal, ".")
    return float(digits) if _NUMBER.fullmatch(digits) else None


def could_be_either(text: str) -> bool:
    """1,234 is about one, or about a thousand."""
    return bool(_EITHER.fullmatch(_digits(text)))


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that these cells show beyond doubt."""
    marks = set()
    for text in texts:
        if "," in text or "." in text:
            readable = [mark for mark in ".," if number(text, mark) is not None]
            if len(readable) == 1:
                marks.add(readable[0])
    return marks


def looks_like_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text.casefold()))


def day_orders(texts: Iterable[str]) -> set[bool]:
    """True if some cell shows that the day comes first, False if some shows that the month does."""
    pairs = [match.groups() for text in texts if (match := _DAY_AND_MONTH.match(text))]
    return {int(first) > 12 for first, second in pairs if max(int(first), int(second)) > 12}


def day(text: str, day_first: bool) -> date | None:
    if not looks_like_date(text):
        return None
    try:
        day_first = day_first and bool(_DAY_AND_MONTH.match(text))
        return dates.parse(text, dayfirst=day_first, ignoretz=True).date()
    except (ValueError, OverflowError):
        return None
