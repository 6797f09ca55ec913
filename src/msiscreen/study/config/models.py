"""The choice among all kinds of model, and the config of ensembles."""

import difflib
from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, Tag, TypeAdapter, model_validator

from msiscreen.study.config.imported import ImportedModel
from msiscreen.study.config.learning import LearnerModel, Learning, SummaryModel, is_range
from msiscreen.study.config.networks import MIL_LEARNERS, EncoderModel, MilModel, NetworkModel
from msiscreen.study.config.section import OneOf, Section, Several

__all__ = [
    "EncoderModel",
    "Ensemble",
    "LearnerModel",
    "Learning",
    "MilModel",
    "Model",
    "NetworkModel",
    "SummaryModel",
    "is_range",
    "logit_column",
    "parse_model",
]
MOST_COMBINED = 10


def _model_kind(model: Any) -> str:
    given = model if isinstance(model, dict) else vars(model)
    keys = {str(key).casefold(): value for key, value in given.items()}
    if {"scores", "score", "trained_on"}.intersection(keys):
        return "<scores>"
    learner = str(keys.get("learner")).strip().casefold()
    if "network" not in keys and difflib.get_close_matches(learner, MIL_LEARNERS, cutoff=0.8):
        return "<mil>"
    for kind in ("network", "encoder", "image_scores"):
        if difflib.get_close_matches(kind, keys, cutoff=0.8):
            return f"<{kind}>"
    return "<learner>"


Model = Annotated[
    Annotated[LearnerModel, Tag("<learner>")]
    | Annotated[EncoderModel, Tag("<encoder>")]
    | Annotated[NetworkModel, Tag("<network>")]
    | Annotated[MilModel, Tag("<mil>")]
    | Annotated[SummaryModel, Tag("<image_scores>")]
    | Annotated[ImportedModel, Tag("<scores>")],
    Discriminator(lambda model: _model_kind(model if isinstance(model, dict | Section) else {})),
]


def parse_model(settings: dict[str, Any]) -> Model:
    """The model whose settings a spec or a stored fit holds."""
    return TypeAdapter[Model](Model).validate_python(settings)


def logit_column(member: str) -> str:
    return f"logit({member})"


class Ensemble(Learning):
    """Joins models by their out-of-fold predictions. A stack also takes a learner's keys."""

    method: Annotated[str, OneOf(["soft", "hard", "weighted", "stack"])]
    """A hard vote counts the members that reach their own Youden cut-off."""
    of: Several[str] = Field(min_length=1)
    """The members: models, or ensembles defined above this one."""
    weights: list[Annotated[float, Field(ge=0)]] | None = None
    """One weight a member, for a weighted vote. By default they are searched."""
    average: Annotated[str, OneOf(["probability", "logit"])] = "probability"
    """What a soft or weighted vote averages."""
    passed: Several[str] = Field(default_factory=list, alias="with")
    """Sources whose columns a stack's learner sees beside the members."""
    combinations: bool = False
    """Also build each smaller set of two or more members, as `name+member+member`."""
    clip: float = Field(0, ge=0)
    """As for a learner, but off by default, since a member's extremes are its clearest calls."""

    @property
    def logit_columns(self) -> list[str]:
        return list(map(logit_column, self.of))

    @model_validator(mode="after")
    def _keys_suit_the_method(self) -> Self:
        fields = Ensemble.model_fields
        only_for = dict.fromkeys([*Learning.model_fields, "passed"], "stack")
        for key, methods in {**only_for, "weights": "weighted", "average": "soft weighted"}.items():
            given = getattr(self, key) != fields[key].get_default(call_default_factory=True)
            if given and self.method not in methods.split():
                raise ValueError(
                    f"`{fields[key].alias or key}` has no effect on a {self.method} ensemble. "
                    f"Remove it, or use `method: {methods.split()[0]}`."
                )
        if self.combat or any(step.step == "icc" for step in self.select):
            raise ValueError("`combat` and `icc` belong to models. Move them to a member.")
        if self.weights is not None and (len(self.weights) != len(self.of) or 0 in self.weights):
            raise ValueError(f"give {len(self.of)} weights above 0, one for each member in `of`.")
        if self.combinations and len(self.of) > MOST_COMBINED:
            raise ValueError(f"`combinations` takes at most {MOST_COMBINED} members. Name fewer.")
        return self
