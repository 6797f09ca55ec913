"""Fetches a timm network once, and builds it again from the stored form with no network."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import safetensors.torch
import timm
import torch
from huggingface_hub.errors import GatedRepoError
from torch import Tensor, nn

from msiscreen.networks.architectures import LAYERS
from msiscreen.study.errors import StudyError, suggest
from msiscreen.study.fits import StoredFit

WEIGHTS = "weights.safetensors"
HUB = ("hf-hub:", "hf_hub:")


class Network(nn.Module):
    """A timm model that takes stored images as they are: uint8, shaped (n, side, side, 3).

    A taller image is several views of one spot. Their embeddings are joined end to end, and their
    logits come from one linear layer on those, which is stored as a head with an output a view.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, blueprint: Mapping[str, Any], outputs: int) -> None:
        super().__init__()
        self.blueprint = dict(blueprint)
        self.model: Any = _create(blueprint["architecture"], blueprint["options"], outputs)
        for name in ("mean", "std"):
            self.register_buffer(name, 255 * torch.tensor(blueprint[name]), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        _, height, side, _ = images.shape
        pixels = ((images.float() - self.mean) / self.std).reshape(-1, side, side, 3)
        # Swapping the axes copies nothing, and is the channels-last layout that kernels prefer.
        output = self.as_vectors(self.model(pixels.permute(0, 3, 1, 2)))
        if height == side:
            return output
        views = output.unflatten(0, (-1, height // side))
        if self.model.num_classes:
            return cast(Tensor, views.diagonal(dim1=1, dim2=2).sum(dim=1, keepdim=True))
        return cast(Tensor, views.flatten(1))

    def as_vectors(self, output: Any) -> Tensor:
        # Inception adds an auxiliary output while it trains.
        own: Tensor = output[0] if isinstance(output, tuple) else output
        if own.ndim != 3:
            return own
        # A ViT that pools nothing, as Virchow: its class token, then the mean of its patches.
        parts = own[:, 0], own[:, self.model.num_prefix_tokens :].mean(dim=1)
        return parts[0] if self.model.num_classes else torch.cat(parts, dim=1)

    def new_head(self, biases: Tensor, weights: Tensor | None = None) -> None:
        """Without `weights`, a head that starts out giving every image these logits."""
        self.model.reset_classifier(len(biases))
        *_, weight, bias = self.head_parameters()
        with torch.no_grad():
            weight.copy_(torch.zeros_like(weight) if weights is None else weights.view_as(weight))
            bias.copy_(biases)

    def head_parameters(self) -> list[nn.Parameter]:
        head = self.model.get_classifier()
        return list(head.parameters())

    def stored(self, facts: Mapping[str, Any]) -> StoredFit:
        tensors = {
            name: value.cpu().contiguous() for name, value in self.model.state_dict().items()
        }
        shape = {"blueprint": self.blueprint, "outputs": self.model.num_classes}
        return StoredFit({**facts, **shape}, {WEIGHTS: safetensors.torch.save(tensors)})


def _create(name: str, options: Mapping[str, Any], outputs: int = 0, **loading: Any) -> Any:
    own: dict[str, Any] = {
        key: LAYERS.get(value, value) if key.endswith("_layer") else value
        for key, value in options.items()
    }
    return timm.create_model(name, num_classes=outputs, **own, **loading)


def restored(fit: StoredFit, headless: bool = False) -> Network:
    network = Network(fit.facts["blueprint"], fit.facts["outputs"])
    network.model.load_state_dict(safetensors.torch.load(fit.parts[WEIGHTS]))
    if headless and fit.facts["outputs"]:
        network.model.reset_classifier(0)
    return network.eval()


def check_name(name: str) -> None:
    if name.startswith(HUB):
        return
    if not timm.is_model(name):
        hint = suggest(name, timm.list_models())
        raise StudyError(f"'{name}' is no timm model. {hint}")
    if "." in name and name not in (tags := timm.list_pretrained(name.split(".")[0] + ".*")):
        raise StudyError(f"timm has no weights named '{name}'. {suggest(name, tags)}")


def fetch(
    name: str,
    size: int,
    pretrained: bool,
    weights: Path | None,
    options: Mapping[str, Any],
    mean: Sequence[float] | None = None,
    std: Sequence[float] | None = None,
) -> StoredFit:
    """The headless network for images of this size, with published, local or seeded weights."""
    check_name(name)
    torch.manual_seed(0)
    try:
        architecture, published, defaults = _describe(name)
        arguments = {**defaults, **options}
        arguments.pop("num_classes", None)
        if published.get("fixed_input_size"):
            arguments["img_size"] = options.get("img_size", size)
        overlay = {"file": str(weights), "custom_load": False} if weights else None
        model = _create(
            architecture if weights or not pretrained else name,
            arguments,
            pretrained=pretrained or weights is not None,
            pretrained_cfg_overlay=overlay,
        ).eval()
        with torch.no_grad():
            model(torch.zeros(1, 3, size, size))
        if weights:
            _require_all_loaded(model, architecture, arguments)
    except MemoryError:
        raise
    except GatedRepoError:
        raise StudyError(
            f"'{name}' is gated. Ask for access at https://huggingface.co/{name[7:]}, and then run "
            "`hf auth login` or set HF_TOKEN. Or download its weights elsewhere, name its "
            "architecture here, and give the file as `weights:`."
        ) from None
    except Exception as error:  # The hub, the file's reader and timm each have types of their own.
        cause = (str(error).strip().splitlines() or [""])[0][:200]
        remedy = (
            f"Check that {weights} holds the weights of this network, and that it takes this size."
            if weights
            else "Check the name, `options` and the source's `size`. With no internet, "
            "download its weights elsewhere and give the file as `weights:`."
        )
        raise StudyError(
            f"'{name}' could not be loaded at {size} px ({type(error).__name__}: {cause}). {remedy}"
        ) from None
    blueprint = {"architecture": architecture, "options": arguments, "size": size}
    blueprint |= {"mean": list(mean or published["mean"]), "std": list(std or published["std"])}
    network = Network(json.loads(json.dumps(blueprint)), outputs=0)
    network.model.load_state_dict(model.state_dict())
    return network.stored({"name": name})


def _require_all_loaded(model: nn.Module, architecture: str, arguments: Mapping[str, Any]) -> None:
    """timm only logs the layers that a file lacks, and leaves them as the seed made them."""
    torch.manual_seed(0)
    seeded = _create(architecture, arguments).state_dict()
    for name, tensor in model.named_parameters():
        if tensor.ndim > 1 and tensor.std() > 0 and torch.equal(tensor, seeded[name]):
            raise ValueError(f"the file has no weights for {name}")


def _describe(name: str) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """The architecture, its published preprocessing, and its published arguments."""
    default = timm.models.PretrainedCfg().to_dict()
    if name.startswith(HUB):
        published, architecture, arguments = timm.models.load_model_config_from_hf(name[7:])
        own = timm.get_pretrained_cfg(architecture)
        return architecture, {**(own.to_dict() if own else default), **published}, arguments
    known = timm.get_pretrained_cfg(name)
    return name, known.to_dict() if known else default, {}
