"""A network in a bundle. Its blueprint is vetted before timm is allowed to build anything."""

import json
import re
from collections.abc import Mapping
from typing import Any

from msiscreen.study.fits import StoredFit

PART = "weights.safetensors"
LARGEST_SIDE = 1024
LARGEST_NUMBER = 100_000
# Position tables and attention masks are worked out, and not stored.
MOST_UNSTORED = 200_000_000
_WORD = re.compile(r"[\w-]{0,80}(\.[\w-]{1,80})?")
# The arguments by which timm is told to read, fetch or place something.
_OUTWARD = re.compile("pretrained|checkpoint|cfg|cache|file|path$|dir$|url|hub|device|script")


def export_network(fit: StoredFit, *facts: str) -> dict[str, Any]:
    blueprint = fit.facts["blueprint"]
    options = {key: own for key, own in blueprint["options"].items() if not _is_outward(key)}
    return {
        **{key: fit.facts[key] for key in ("outputs", *facts)},
        "blueprint": {**blueprint, "options": options},
        "weights": fit.parts[PART],
    }


def vet_blueprint(stored: Mapping[str, Any]) -> None:
    """What can be told without importing torch."""
    blueprint = stored["blueprint"]
    _vet([blueprint["architecture"], blueprint["options"], stored["outputs"]])
    if not 0 < blueprint["size"] <= LARGEST_SIDE:
        raise ValueError("a network's images are too large")
    if [len(list(map(float, blueprint[key]))) for key in ("mean", "std")] != [3, 3]:
        raise ValueError("a network's images have not three colours")


def restore_network(stored: Mapping[str, Any]) -> StoredFit:
    """A fit that timm can build in about the memory that its weights take."""
    vet_blueprint(stored)
    content = bytes(stored["weights"])
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    _rehearse(stored, {name: own["shape"] for name, own in header.items()}, len(content))
    facts = {key: value for key, value in stored.items() if key != "weights"}
    return StoredFit(facts, {PART: content})


def _is_outward(key: str) -> bool:
    return bool(_OUTWARD.search(key.casefold())) and key != "drop_path"


def _vet(value: Any) -> None:
    if isinstance(value, dict):
        if outward := list(filter(_is_outward, value)):
            raise ValueError(f"a network has the option {outward[0]!r}")
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            _vet(item)
    elif not (_WORD.fullmatch(value) if isinstance(value, str) else _is_modest(value)):
        raise ValueError(f"a network has the setting {str(value)[:40]!r}")


def _is_modest(number: float | None) -> bool:
    return not isinstance(number, int) or abs(number) <= LARGEST_NUMBER


def _rehearse(stored: Mapping[str, Any], shapes: Mapping[str, list[int]], size: int) -> None:
    """Builds the network with no memory behind it, and holds it to the stored weights."""
    import timm
    import torch

    from msiscreen.networks.backbones import Network

    blueprint, layers = stored["blueprint"], iter(range(50 * len(shapes) + 1000))
    if not timm.is_model(blueprint["architecture"]):
        raise ValueError(f"timm has no network {blueprint['architecture']}")

    def count(*_: Any) -> None:
        if next(layers, None) is None:
            raise ValueError("a network has more layers than weights")

    with (
        torch.nn.modules.module.register_module_module_registration_hook(count),
        torch.device("meta"),
    ):
        model = Network(blueprint, stored["outputs"]).model
    held = sum(tensor.numel() for tensor in [*model.parameters(), *model.buffers()])
    built = {name: list(tensor.shape) for name, tensor in model.state_dict().items()}
    if built != shapes or held > size + MOST_UNSTORED:
        raise ValueError("a network does not suit its weights")
