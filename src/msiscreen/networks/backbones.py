"""Fetches a timm network once, and builds it again from the stored form with no network."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import safetensors.torch
import timm
import torch
from torch import Tensor, nn

from msiscreen.study.errors import StudyError, suggest
from msiscreen.study.fits import StoredFit

WEIGHTS = "weights.safetensors"
HUB = ("hf-hub:", "hf_hub:")


class Network(nn.Module):
    """A timm model that takes stored images as they are: uint8, shaped (n, side, side, 3)."""

    mean: Tensor
    std: Tensor

    def __init__(self, blueprint: Mapping[str, Any], outputs: int) -> None:
        super().__init__()
        self.blueprint = dict(blueprint)
        self.model: Any = timm.create_model(
            blueprint["architecture"], num_classes=outputs, **blueprint["options"]
        )
        for name in ("mean", "std"):
            self.register_buffer(name, 255 * torch.tensor(blueprint[name]), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        # Swapping the axes copies nothing, and is the channels-last layout that kernels prefer.
        output = self.model(((images.float() - self.mean) / self.std).permute(0, 3, 1, 2))
        # Inception adds an auxiliary output while it trains.
        return cast(Tensor, output[0] if isinstance(output, tuple) else output)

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
    name: str, size: int, pretrained: bool, weights: Path | None, options: Mapping[str, Any]
) -> StoredFit:
    """The headless network for images of this size, with published, local or seeded weights."""
    check_name(name)
    torch.manual_seed(0)
    try:
        architecture, published, defaults = _describe(name)
        arguments = {**defaults, **options}
        if published.get("fixed_input_size"):
            arguments.setdefault("img_size", size)
        overlay = {"file": str(weights), "custom_load": False} if weights else None
        model = timm.create_model(
            architecture if weights or not pretrained else name,
            pretrained=pretrained or weights is not None,
            pretrained_cfg_overlay=overlay,
            num_classes=0,
            **arguments,
        ).eval()
        with torch.no_grad():
            model(torch.zeros(1, 3, size, size))
        if weights:
            _require_all_loaded(model, architecture, arguments)
    except MemoryError:
        raise
    except Exception as error:  # The hub, the file's reader and timm each have types of their own.
        cause = (str(error).strip().splitlines() or [""])[0][:200]
        remedy = (
            f"Check that {weights} holds the weights of this network, and that it takes this size."
            if weights
            else "Check the name, `options` and the source's `size`. With no internet, or for a "
            "gated model, download its weights elsewhere and give the file as `weights:`."
        )
        raise StudyError(
            f"'{name}' could not be loaded at {size} px ({type(error).__name__}: {cause}). {remedy}"
        ) from None
    blueprint = {"architecture": architecture, "options": arguments, "size": size}
    blueprint |= {key: list(published[key]) for key in ("mean", "std")}
    network = Network(json.loads(json.dumps(blueprint)), outputs=0)
    network.model.load_state_dict(model.state_dict())
    return network.stored({"name": name})


def _require_all_loaded(model: nn.Module, architecture: str, arguments: Mapping[str, Any]) -> None:
    """timm only logs the layers that a file lacks, and leaves them as the seed made them."""
    torch.manual_seed(0)
    seeded = timm.create_model(architecture, num_classes=0, **arguments).state_dict()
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
