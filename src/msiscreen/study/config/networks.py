"""The config of models on images and on their embeddings."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from msiscreen.study.config.learning import Grid, Learning, Options
from msiscreen.study.config.section import Count, OneOf, Section, Several, Share
from msiscreen.study.names import LOSSES, OPTIMIZERS, POOLINGS

AUGMENTATIONS = ("crop", "flip", "rotate", "colour", "perspective", "blur", "erase", "stain")
# The learners that see each of a patient's embeddings, with their layers of self-attention.
MIL_LEARNERS = {"attention": 0, "transformer": 2}
Channels = Annotated[list[Annotated[float, Field(gt=0, le=1)]], Field(min_length=3, max_length=3)]


class Weights(Section):
    """Where a network's first weights come from."""

    pretrained: bool = True
    """Start from the published weights, fetched once. Otherwise from seeded random ones."""
    weights: str | None = None
    """Start from this file (safetensors, or a PyTorch state dict) and fetch nothing."""
    options: Options = Field(default_factory=dict)
    """Further arguments for `timm.create_model`."""
    mean: Channels | None = None
    """The red, green and blue means, from 0 to 1, in place of the published ones."""
    std: Channels | None = None
    """Likewise, their standard deviations."""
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


class Descent(Section):
    """The settings of gradient descent."""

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


class Training(Descent):
    """The settings of fine-tuning. `search` can vary any of them."""

    freeze: Share = 0
    """The share of the network's blocks, from the input on, that stay frozen. 1 trains the head."""
    augment: Annotated[str, OneOf(["both", "positive", "none"])] = "both"
    """The classes to augment. With `positive` a network can learn the augmentation itself."""
    augmentations: Several[Annotated[str, OneOf(AUGMENTATIONS)]] = Field(list(AUGMENTATIONS[:-1]))
    """By default all but `stain`, which jitters haematoxylin and eosin."""
    images_per_patient: Count | None = None
    """Images drawn from every patient in an epoch. By default the median number that they have."""


class Supervised(Descent):
    """How a network learns a patient's label."""

    inner_share: float = Field(0.2, gt=0, le=0.5)
    """The share of training patients held out for early stopping, any search and calibration."""
    unlearn: str | None = None
    """A column, such as the site or the tumour type, that an adversarial head trains away."""
    unlearn_weight: float = Field(10.0, gt=0, le=1000)
    """The weight that the adversary's reversed gradient rises to."""


class NetworkModel(Supervised, Training, Backbone):
    """A network fine-tuned on images, whose scores are pooled to the patient."""

    network: str
    """Any timm name, or `hf-hub:` and a repository."""
    search: Grid = Field(default_factory=dict)
    """Lists of values for the settings of fine-tuning. The best on the inner patients is kept."""
    pooling: Annotated[str, OneOf(POOLINGS)] = "mean"
    """How a patient's image scores become one."""
    top_k: Count = 10
    """With `pooling: top_k`, how many of the highest scores are averaged."""
    relabel: Annotated[str, OneOf(["none", "hard", "soft"])] = "none"
    """A second round, with the first one's calls or scores as positive patients' image labels."""
    passed: Several[str] = Field(default_factory=list, alias="with")
    """Sources whose columns enter through a branch of their own, such as the clinical table."""

    @model_validator(mode="after")
    def _search_is_valid(self) -> Self:
        self.search = {
            key: [getattr(Training.model_validate({key: value}), key) for value in values]
            for key, values in self.search.items()
        }
        return self


class MilModel(Supervised, Backbone):
    """Multiple instance learning: attention pools each patient's embeddings."""

    source: Several[str] = Field(min_length=1, max_length=1)
    """A source of images, or of `features`."""
    encoder: str | None = None
    """The frozen network that embeds the images. A source of `features` needs none."""
    learner: Annotated[str, OneOf(MIL_LEARNERS)]
    """Gated attention. A `transformer` first lets a patient's images attend to each other."""
    width: int = Field(256, ge=8, le=2048, multiple_of=8)
    """The size of the hidden layer."""
    dropout: float = Field(0.25, ge=0, lt=1)
    """The share of the pooled representation that is dropped in training."""
    pretrain: str | None = None
    """A table source of numbers to learn first. The last layer alone then learns the label."""
    batch_size: Count = 8
    """Patients a step."""
    epochs: Count = 30
    """The most epochs."""
    patience: Count = 8
    """Stop after this many epochs without a better loss on the inner patients."""
    images_per_patient: Count = 512
    """At most this many of a patient's embeddings are drawn for a step. Scoring uses all."""
