"""The config of learners on rows."""

import math
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, PrivateAttr, model_validator

from msiscreen.study.config.section import Count, OneOf, Section, Several, Share
from msiscreen.study.config.selection import Step
from msiscreen.study.names import LEARNERS


def _typed(value: Any) -> Any:
    """A library's setting from its text, since the config is read as text throughout."""
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    for number in (int, float):
        try:
            # JSON, which carries the plan and describes a fit, has no infinity.
            return number(value) if math.isfinite(number(value)) else value
        except ValueError:
            continue
    return {"true": True, "false": False}.get(value.casefold(), value)


def is_range(values: list[Any]) -> bool:
    return len(values) == 1 and isinstance(values[0], dict) and {"from", "to"} <= values[0].keys()


Grid = dict[str, Annotated[Several[Any], Field(min_length=1), AfterValidator(_typed)]]
Options = Annotated[dict[str, Any], AfterValidator(_typed)]


class Learning(Section):
    """How a learner is fitted to rows."""

    learner: Annotated[str, OneOf(LEARNERS)] = "logistic"
    """The learner."""
    grid: Grid | None = None
    """The learner's settings, each a value or a list to search. Replaces the default grid."""
    draws: Count | None = None
    """Try this many random settings from `grid`, which may then hold `{from:, to:, log: true}`."""
    select: list[Step] = Field(default_factory=list)
    """Steps that choose columns, in order. Each is fitted inside the fold."""
    inner_folds: int = Field(5, ge=2, le=20)
    """Folds within the training patients, for tuning and calibration."""
    imbalance: Annotated[str, OneOf(["none", "weights", "smote"])] = "none"
    """A correction for the rarer class. The result is calibrated back to a risk."""
    max_missing: Share = 0.2
    """Drop a column that is empty for more than this share of the training patients."""
    clip: float = Field(1.5, ge=0)
    """Clip continuous columns this many interquartile ranges beyond the quartiles; 0 for never."""
    impute: Annotated[str, OneOf(["auto", "mice", "median"])] = "auto"
    """`auto` is `mice` for up to 150 columns after one-hot coding, and `median` for more."""
    combat: bool = False
    """Harmonise continuous columns between values of `site`. An unseen site stays as it is."""

    @property
    def logit_columns(self) -> list[str]:
        """The columns that hold other models' logits."""
        return []

    @model_validator(mode="after")
    def _ranges_are_drawn(self) -> Self:
        for key, values in (self.grid or {}).items():
            if is_range(values):
                low, high = values[0]["from"], values[0]["to"]
                floor = 0 if values[0].get("log") else -math.inf
                if (
                    not all(isinstance(end, int | float) for end in (low, high))
                    or not floor < low < high
                ):
                    raise ValueError(
                        f"grid.{key} needs numbers with `from` below `to`, and above 0 for `log`."
                    )
                if not self.draws:
                    raise ValueError(f"grid.{key} is a range, so give the number of `draws`.")
        return self


class LearnerModel(Learning):
    """A learner on rows."""

    source: Several[str] = Field(min_length=1)
    """One source, or several to join. A patient needs data in each."""
    learner: Annotated[str, OneOf(["auto", *LEARNERS])] = "auto"
    """`auto` is `blend` for over 100 columns with no `select` or `grid`, and else `logistic`."""


class SummaryModel(Learning):
    """A learner on a summary of each patient's image scores, which are out of fold."""

    image_scores: str
    """The fine-tuned network that scores the images."""
    summary: Annotated[str, OneOf(["histogram", "words"])] = "histogram"
    """The share of images in each bin of scores or, for `words`, the bins' TF-IDF weights."""
    bins: int = Field(10, ge=2, le=200)
    """Equal bins from 0 to 1."""
    clip: float = Field(0, ge=0)
    """As for a learner, but off by default."""
    _source: list[str] = PrivateAttr(default_factory=list)

    @property
    def source(self) -> list[str]:
        """That of its network."""
        return self._source

    @model_validator(mode="after")
    def _has_no_site_or_second_reading(self) -> Self:
        if self.combat or any(step.step == "icc" for step in self.select):
            raise ValueError("`combat` and `icc` do not apply to image scores. Remove them.")
        return self
