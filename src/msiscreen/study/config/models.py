"""The config of models and ensembles."""

import difflib
import math
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from msiscreen.study.config.imported import ImportedModel
from msiscreen.study.config.section import Count, OneOf, Section, Several, Share
from msiscreen.study.config.selection import Step
from msiscreen.study.names import LEARNERS, LOSSES, OPTIMIZERS, POOLINGS

AUGMENTATIONS = ("crop", "flip", "rotate", "colour", "perspective", "blur", "erase", "stain")
MOST_COMBINED = 10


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


class Weights(Section):
    """Where a network's first weights come from."""

    pretrained: bool = True
    """Start from the published weights, fetched once. Otherwise from seeded random ones."""
    weights: str | None = None
    """Start from this file (safetensors, or a PyTorch state dict) and fetch nothing."""
    options: Options = Field(default_factory=dict)
    """Further arguments for `timm.create_model`."""
    precision: Annotated[str, OneOf(["auto", "float32", "bfloat16"])] = "auto"
    """`auto` trains in mixed precision where the hardware has it. A CPU scores in float32."""


class Backbone(Weights):
    """A network on a source of images."""

    source: Several[str] = Field(min_length=1, max_length=1)
    """A source of images."""
    from_tissue: bool = False
    """Start from the weights of the study's `tissue` classifier."""


class EncoderModel(Learning, Backbone):
    """A frozen network embeds each image once. A learner is fitted to each patient's mean."""

    encoder: str
    """Any timm name, or `hf-hub:` and a repository."""
    clip: float = Field(0, ge=0)
    """As for a learner, but off by default."""


class Training(Section):
    """The settings of fine-tuning. `search` can vary any of them."""

    optimizer: Annotated[str, OneOf(OPTIMIZERS)] = "adamw"
    """SGD has momentum 0.9."""
    learning_rate: float = Field(3e-4, gt=0)
    """The peak rate."""
    schedule: Annotated[str, OneOf(["cosine", "constant"])] = "cosine"
    """`cosine` warms up over the first epoch, then decays."""
    weight_decay: float = Field(0.01, ge=0)
    """For weight matrices alone, not for biases and norms."""
    batch_size: int = Field(32, ge=2)
    """Images a step."""
    epochs: Count = 15
    """The most epochs."""
    patience: Count = 4
    """Stop after this many epochs without a better loss on the inner patients."""
    loss: Annotated[str, OneOf(LOSSES)] = "bce"
    """The loss."""
    imbalance: Annotated[str, OneOf(["none", "weights"])] = "none"
    """`weights` makes both classes weigh the same in the loss."""
    freeze: Share = 0
    """The share of the network's blocks, from the input on, that stay frozen. 1 trains the head."""
    augment: Annotated[str, OneOf(["both", "positive", "none"])] = "both"
    """The classes to augment. With `positive` a network can learn the augmentation itself."""
    augmentations: Several[Annotated[str, OneOf(AUGMENTATIONS)]] = Field(
        default_factory=lambda: list(AUGMENTATIONS[:-1])
    )
    """By default all but `stain`, which jitters haematoxylin and eosin."""
    images_per_patient: Count | None = None
    """Images drawn from every patient in an epoch. By default the median number that they have."""


class NetworkModel(Training, Backbone):
    """A network fine-tuned on images, whose scores are pooled to the patient."""

    network: str
    """Any timm name, or `hf-hub:` and a repository."""
    search: Grid = Field(default_factory=dict)
    """Lists of values for the settings of fine-tuning. The best on the inner patients is kept."""
    inner_share: float = Field(0.2, gt=0, le=0.5)
    """The share of training patients held out for early stopping, the search and calibration."""
    pooling: Annotated[str, OneOf(POOLINGS)] = "mean"
    """How a patient's image scores become one."""
    top_k: Count = 10
    """With `pooling: top_k`, how many of the highest scores are averaged."""

    @model_validator(mode="after")
    def _search_is_valid(self) -> Self:
        self.search = {
            key: [getattr(Training.model_validate({key: value}), key) for value in values]
            for key, values in self.search.items()
        }
        return self


def _model_kind(model: Any) -> str:
    keys = [str(key).casefold() for key in (model if isinstance(model, dict) else vars(model))]
    if {"scores", "score", "trained_on"}.intersection(keys):
        return "<scores>"
    for kind in ("network", "encoder"):
        if difflib.get_close_matches(kind, keys, cutoff=0.8):
            return f"<{kind}>"
    return "<learner>"


Model = Annotated[
    Annotated[LearnerModel, Tag("<learner>")]
    | Annotated[EncoderModel, Tag("<encoder>")]
    | Annotated[NetworkModel, Tag("<network>")]
    | Annotated[ImportedModel, Tag("<scores>")],
    Discriminator(lambda model: _model_kind(model if isinstance(model, dict | Section) else {})),
]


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
        return [f"logit({name})" for name in self.of]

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
