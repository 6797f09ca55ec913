"""What the text of one cell means: a name, no value, a number or a date."""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import date
from functools import lru_cache

from dateutil import parser as dates

MISSING = frozenset(
    {"", "na", "n/a", "n.a", "nan", "null", "<na>", "?", "??", "unknown", "missing"}
    | {"not available", "[not available]", "[not applicable]", "[not evaluated]", "[unknown]"}
    | {"not reported", "[not reported]", "[discrepancy]", "'--"}
    | {"#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
# A dash can be a real category, such as a stain's result, but never a number or a date.
NO_QUANTITY = MISSING | {"-", "--", "---", ".", "nd", "n.d", "not done"}
# Only those that mean the same in any column. `R` could be the right colon or the rectum.
SYNONYMS = {
    **dict.fromkeys(["m", "man"], "male"),
    **dict.fromkeys(["f", "woman"], "female"),
    **dict.fromkeys(["y", "true"], "yes"),
    **dict.fromkeys(["n", "false"], "no"),
}

# Byte-order marks, zero-width spaces, direction marks, soft hyphens and NULs.
_INVISIBLE = re.compile("[\0\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_DASHES = re.compile("[\u2010-\u2015\u2212]")
_WHOLE = re.compile(r"(-?\d+)[.,]0+")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# Most numbers: clear in any column, and never too large for a float.
_ORDINARY = re.compile(
    rf"(?!{_EITHER.pattern}$)[+-]?\d{{1,99}}(?:[.,]\d+)?(?:[eE][+-]?\d\d?)?", re.ASCII
)
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([, '\u2019]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([. '\u2019]\d{3})+(,\d*)?"),
}
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?"
    r"|\d\d?(?:st|nd|rd|th)?[-. ]*[a-z]{3,9}[-., ]*\d\d(?:\d\d)?"
    r"|[a-z]{3,9}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}"
    r"|(?:19|20)\d\d[01]\d[0-3]\d)(?:(?:,? |t)\d\d?:\d\d.*)?"
)
# A month with no day, or a time of day. Neither can be compared, but nor is it a category.
_PART_OF_A_DATE = re.compile(
    r"(?:19|20)\d\d[-/](?:0?[1-9]|1[0-2])-?|\d\d?[-/.](?:19|20)\d\d"
    r"|\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-. ]+\d\d(?:\d\d)?"
)
_CHINESE_DATE = str.maketrans("年月", "--", "日")
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]")


def tidy(text: str) -> str:
    """Without stray spaces and invisible characters, and with accents in one form."""
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def whole(text: str) -> str:
    """Excel turns 12 into 12.0."""
    return text[:-2] if text.endswith((".0", ",0")) and _WHOLE.fullmatch(text) else text


def _plain(text: str) -> str:
    if text.isascii():
        return " ".join(text.replace("\0", "").lower().split())
    return tidy(_DASHES.sub("-", unicodedata.normalize("NFKC", text))).casefold()


def fold(text: str) -> str:
    """The form in which two spellings of one ID, label or category are equal."""
    text = _plain(text)
    if "." not in text and "," not in text:
        return text
    return text[:-1] if text.endswith(".") and text[-2:-1].isalpha() else whole(text)


def meaning(text: str) -> str:
    """The form in which synonyms are equal too."""
    folded = fold(text)
    return SYNONYMS.get(folded, folded)


def _digits(text: str) -> str:
    # A laboratory result at a limit, such as <0.5, is read as that limit.
    return _plain(text).lstrip("<>≤≥= ").removesuffix("%").strip()


def number(text: str, decimal: str) -> float | None:
    """The number that a cell holds with this decimal mark, or None."""
    digits = _digits(text)
    if _GROUPED[decimal].fullmatch(digits):
        digits = re.sub(rf"[^\d+\-{decimal}]", "", digits)
    elif decimal == "," and "." in digits:
        return None
    digits = digits.replace(decimal, ".")
    return float(digits) if _NUMBER.fullmatch(digits) and math.isfinite(float(digits)) else None


def ordinary_numbers(texts: Iterable[str]) -> dict[str, float]:
    """A quick way to the numbers of those cells that need no decimal mark to be settled."""
    return {text: float(text.replace(",", ".")) for text in filter(_ORDINARY.fullmatch, texts)}


def could_be_either(text: str) -> bool:
    """1,234 is about one, or about a thousand."""
    return bool(_EITHER.fullmatch(_digits(text)))


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that these cells show beyond doubt."""
    marks = set()
    for text in texts:
        if "," in text or "." in text:
            if _ORDINARY.fullmatch(text):
                marks.add("," if "," in text else ".")
            elif len(readable := [mark for mark in ".," if number(text, mark) is not None]) == 1:
                marks.add(readable[0])
    return marks


def looks_like_date(text: str) -> bool:
    text = fold(text).translate(_CHINESE_DATE)
    return bool(_DATE.fullmatch(text) or _PART_OF_A_DATE.fullmatch(text))


def day_orders(texts: Iterable[str]) -> set[bool]:
    """True if some cell shows that the day comes first, False if some shows that the month does."""
    pairs = [match.groups() for text in texts if (match := _DAY_AND_MONTH.match(text))]
    return {int(first) > 12 for first, second in pairs if max(int(first), int(second)) > 12}


def day(text: str, day_first: bool) -> date | None:
    match = _DATE.fullmatch(fold(text).translate(_CHINESE_DATE))
    return _parsed_day(match[1], day_first) if match else None


@lru_cache(maxsize=1 << 16)
def _parsed_day(text: str, day_first: bool) -> date | None:
    try:
        found: date = dates.parse(
            text, dayfirst=day_first and bool(_DAY_AND_MONTH.match(text))
        ).date()
        # A birth in '55 is not in 2055.
        is_early = not re.search(r"\d{4}", text) and found.year > date.today().year
        return found.replace(year=found.year - 100) if is_early else found
    except (ValueError, OverflowError):
        return None
