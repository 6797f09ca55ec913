"""Foundation encoders' published ways of loading, on small networks of the same kind."""

from unittest.mock import Mock

import numpy as np
import pytest
import timm
import torch
import torchvision
from huggingface_hub.errors import GatedRepoError

from msiscreen.networks.backbones import fetch
from msiscreen.networks.inference import Runner
from msiscreen.study.bags import read_items
from msiscreen.study.errors import StudyError


def embedded(fit, patients):
    (ours,) = Runner.load(fit, "float32").outputs(patients["P1"].bags[0][0])
    return ours


def pixels(patients, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225)):
    images = torch.from_numpy(read_items(patients["P1"].bags[0][0])) / 255
    return ((images - torch.tensor(mean)) / torch.tensor(std)).permute(0, 3, 1, 2)


def test_a_vit_that_pools_nothing_gives_its_class_token_and_mean_patch(tmp_path, patients):
    """As Virchow, with H-optimus's own colours."""
    shared = {"global_pool": "", "init_values": 1e-5, "img_size": 32, "reg_tokens": 2}
    layers = {"mlp_layer": timm.layers.SwiGLUPacked, "act_layer": torch.nn.SiLU}
    model = timm.create_model("test_vit", num_classes=0, **shared, **layers).eval()
    torch.save(model.state_dict(), tmp_path / "own.bin")
    options = shared | {"mlp_layer": "SwiGLUPacked", "act_layer": "SiLU", "num_classes": 0}
    colours = (0.71, 0.58, 0.70), (0.21, 0.23, 0.18)
    fit = fetch("test_vit", 32, True, tmp_path / "own.bin", options, *colours)
    tokens = model(pixels(patients, *colours)).detach()
    expected = torch.cat([tokens[:, 0], tokens[:, 3:].mean(1)], dim=1)
    np.testing.assert_allclose(embedded(fit, patients), expected, atol=1e-4)


def test_ctranspaths_stem_has_its_published_layers(patients):
    options = {"embed_layer": "ConvStem", "depths": [1, 1], "num_heads": [3, 6]}
    fit = fetch("swin_tiny_patch4_window7_224", 32, False, None, options)
    stem = Runner.load(fit, "float32").network.model.patch_embed.state_dict()
    shapes = [tuple(stem[f"proj.{at}.weight"].shape) for at in (0, 1, 3, 4, 6)]
    assert shapes == [(12, 3, 3, 3), (12,), (24, 12, 3, 3), (24,), (96, 24, 1, 1)]
    assert embedded(fit, patients).shape[1] == 192


def test_shufflenet_takes_torchvisions_weights_and_gives_its_features(tmp_path, patients):
    model = torchvision.models.shufflenet_v2_x1_0().eval()
    torch.save(model.state_dict(), tmp_path / "own.pth")
    ours = embedded(fetch("shufflenet_v2_x1_0", 32, True, tmp_path / "own.pth", {}), patients)
    model.fc = torch.nn.Identity()
    np.testing.assert_allclose(ours, model(pixels(patients)).detach(), rtol=1e-3, atol=1e-8)


def test_a_gated_model_is_named_with_the_way_in(monkeypatch):
    def refuse(_):
        response = Mock(status_code=401, headers={})
        raise GatedRepoError("restricted", response=response)

    monkeypatch.setattr(timm.models, "load_model_config_from_hf", refuse)
    with pytest.raises(
        StudyError, match=r"is gated\. Ask for access at .*/MahmoodLab/uni, .*HF_TOKEN"
    ):
        fetch("hf-hub:MahmoodLab/uni", 224, True, None, {})


@pytest.mark.slow
def test_a_hub_name_gives_timms_own_embeddings(patients):
    name = "hf-hub:timm/resnet18.a1_in1k"
    theirs = timm.create_model(name, pretrained=True, num_classes=0).eval()(pixels(patients))
    np.testing.assert_allclose(
        embedded(fetch(name, 32, True, None, {}), patients), theirs.detach(), atol=1e-3
    )
