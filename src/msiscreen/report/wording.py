"""Words and number formats that figures and the page share."""

import math


def split_title(split: str) -> str:
    named = {"cv": "Cross-validation", "test": "Test", "unlabelled": "No label"}
    return named.get(split, f"External: {split}")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def with_interval(value: float, low: float, high: float, digits: int = 2) -> str:
    if math.isnan(value):
        return "–"
    numbers = [
        f"{round(number, digits) + 0:.{digits}f}".replace("-", "−") for number in (value, low, high)
    ]
    return numbers[0] if math.isnan(low) else "{} ({} to {})".format(*numbers)
