"""What `bundle.json` holds. A later release may add keys with defaults, and must read all these."""

from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, model_validator

from msiscreen.study.config.section import Name, Share
from msiscreen.study.config.study import RuleOut, Target

NOTICE = "For research use only"
# What the patients of a study with no `site` column are said to come from.
STUDY_SITE = "study"
CASE_ROWS = 32
Size = Annotated[int, Field(ge=0)]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True, allow_inf_nan=False)


class Usual(Part):
    """A source's numbers in known patients. The rows of `limits` are those of `usual.LIMITS`."""

    names: list[str]
    limits: np.ndarray
    never_empty: list[str]

    @model_validator(mode="after")
    def _has_limits_for_each(self) -> Self:
        if self.limits.shape != (4, len(self.names)):
            raise ValueError("the limits do not suit the columns")
        return self


class Source(Part):
    """`kind` is a config's, or `scores`. A table has `columns`, and raw files have `settings`.

    `levels` are the categories of the training patients, and `needed` the columns that a model
    reads. It `is_joined` if it came from a table of its own. `probe` is what the settings make of
    the synthetic files.
    """

    kind: str
    columns: list[str] = []
    levels: list[tuple[str, list[str]]] = []
    needed: list[str] = []
    settings: dict[str, Any] = {}
    is_joined: bool = False
    is_outlined: bool = False
    probe: np.ndarray | None = None
    usual: Usual

    @property
    def is_table(self) -> bool:
        return self.kind in ("table", "scores")

    @model_validator(mode="after")
    def _names_its_own_columns(self) -> Self:
        named = {*self.needed, *dict(self.levels), *(self.usual.names if self.is_table else [])}
        if not named.issubset(self.columns):
            raise ValueError("it needs a column that is not there")
        return self


class Member(Part):
    """A model or ensemble, which must give `risks` for the synthetic rows of `case`.

    A network must also make `probe` of the synthetic images.
    """

    kind: str
    about: str
    sources: list[Name]
    members: list[Name]
    content: dict[str, Any]
    case: pd.DataFrame
    risks: np.ndarray
    probe: np.ndarray | None = None
    sketch: np.ndarray | None = None

    @model_validator(mode="after")
    def _has_a_case(self) -> Self:
        if (len(self.case), self.risks.shape) != (CASE_ROWS, (CASE_ROWS,)):
            raise ValueError("the synthetic case has another size")
        if (sketch := self.sketch) is not None and (
            sketch.dtype != np.uint8 or sketch.ndim != 1 or not sketch.size
        ):
            raise ValueError("the sketch is no string of bits")
        return self


class Tissue(Part):
    network: dict[str, Any]
    precision: Literal["auto", "float32", "bfloat16"]
    probe: np.ndarray


class Rule(Part):
    """For patients of these sites with exactly these sources.

    One whose risk by the model is below `threshold` is ruled out, so 0 rules out no one.
    `intercept` and `slope` map the logit of that risk to the probability that is shown.
    """

    sites: list[str]
    sources: list[Name]
    origin: Literal["cross-validation", "calibration"]
    patients: Size
    positives: Size
    promise: RuleOut
    threshold: Share
    intercept: float = 0
    slope: float = Field(1, gt=0)

    @property
    def is_guaranteed(self) -> bool:
        """Only for the frozen model, set on patients that it never saw."""
        return self.origin == "calibration"


class Result(Part):
    """How the model did on some patients. `auroc` has the value and its 95% interval."""

    where: str
    patients: Size
    positives: Size
    auroc: tuple[float, float, float] | None
    mean_risk: float
    ruled_out: Size | None
    missed: Size | None


class Manifest(Part):
    """`members` come before the ensembles that use them, and the bundled model comes last.

    Of two `rules` for one patient, the later holds. `usual_at` is by calibrated site and source.
    """

    title: str
    made_with: dict[str, str]
    id: str
    site: str | None
    target: Name
    label: Target
    promise: RuleOut
    left_out: list[str]
    sources: dict[Name, Source] = Field(min_length=1)
    members: dict[Name, Member] = Field(min_length=1)
    tissue: Tissue | None = None
    rules: list[Rule]
    usual_at: dict[str, dict[Name, Usual]] = {}
    results: list[Result]

    @property
    def model(self) -> str:
        return list(self.members)[-1]

    @model_validator(mode="after")
    def _refers_to_what_is_there(self) -> Self:
        earlier: set[str] = set()
        for name, member in self.members.items():
            if not earlier.issuperset(member.members) or set(member.sources) - self.sources.keys():
                raise ValueError(f"{name} needs a part that is not there")
            earlier.add(name)
        if not self.tissue and any(own.settings.get("keep") for own in self.sources.values()):
            raise ValueError("the tissue classifier is not there")
        return self
