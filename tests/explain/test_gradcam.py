import numpy as np
import pytest
import torch
from captum.attr import LayerGradCam

from msiscreen.explain.gradcam import grad_cam
from msiscreen.networks.backbones import Network

SIDE = 32
NETWORKS = {
    "cnn": ("test_resnet", {"output_stride": 8}),
    "vit": ("test_vit", {"img_size": SIDE, "patch_size": 8, "depth": 2}),
    "swin": (
        "swin_tiny_patch4_window7_224",
        {
            "img_size": SIDE,
            "embed_dim": 16,
            "depths": [1, 1],
            "num_heads": [2, 2],
            "window_size": 2,
        },
    ),
}


def images(corners, rng):
    """Noise, with a red patch where a corner is given."""
    pixels = rng.integers(90, 160, (len(corners), SIDE, SIDE, 3), dtype=np.uint8)
    for image, corner in zip(pixels, corners, strict=True):
        if corner is not None:
            image[corner[0] : corner[0] + 8, corner[1] : corner[1] + 8] = (250, 20, 20)
    return pixels


def built(architecture, options):
    torch.manual_seed(0)
    shares = {"mean": [0.5] * 3, "std": [0.25] * 3}
    return Network({"architecture": architecture, "options": options, **shares}, 1)


@pytest.fixture(scope="module", params=NETWORKS)
def trained(request):
    torch.set_num_threads(1)
    network, rng = built(*NETWORKS[request.param]), np.random.default_rng(0)
    optimizer = torch.optim.Adam(network.parameters(), 2e-3)
    for _ in range(30):
        batch = images([*(8 * rng.integers(4, size=(4, 2))), *[None] * 4], rng)
        logits = network(torch.from_numpy(batch))[:, 0]
        optimizer.zero_grad()
        torch.nn.BCEWithLogitsLoss()(logits, (torch.arange(8) < 4).float()).backward()
        optimizer.step()
    return request.param, network.eval()


@pytest.mark.parametrize("corner", [(0, 24), (16, 8)])
def test_the_map_finds_a_planted_patch(trained, corner):
    (image,) = images([corner], np.random.default_rng(1))
    heat = grad_cam(trained[1], image, np.ones(1))
    peak = np.unravel_index(heat.argmax(), heat.shape)
    assert np.abs(np.array(peak) - corner - 3.5).max() <= 8
    assert heat[peak] == 1
    assert grad_cam(trained[1], image, -np.ones(1))[peak] < 0.5


def test_a_network_whose_features_are_no_grid_gets_no_map():
    sizes = {"base_dims": [8] * 3, "depth": [1] * 3, "heads": [1] * 3}
    network = built("pit_ti_224", {"img_size": SIDE, **sizes})
    assert grad_cam(network, images([None], np.random.default_rng(0))[0], np.ones(1)) is None


class AsGrid(torch.nn.Module):
    """Shows captum a layer's output with channels first, and hands it on unchanged."""

    def __init__(self, layer, skipped):
        super().__init__()
        self.layer, self.skipped, self.grid = layer, skipped, torch.nn.Identity()

    def forward(self, given):
        output = self.layer(given)
        tokens = output.flatten(1, -2)
        grid = self.grid(tokens[:, self.skipped :].mT.unflatten(2, (4, 4)))
        return torch.cat([tokens[:, : self.skipped], grid.flatten(2).mT], 1).view_as(output)


def test_the_map_matches_captum(trained, monkeypatch):
    kind, network = trained
    (image,) = images([(8, 16)], np.random.default_rng(2))
    found, model = grad_cam(network, image, np.ones(1)), network.model
    if kind == "cnn":
        layer = model.layer4
    else:
        owner, name = (model.blocks[-1], "norm1") if kind == "vit" else (model, "norm")
        monkeypatch.setattr(owner, name, AsGrid(getattr(owner, name), int(kind == "vit")))
        layer = getattr(owner, name).grid
    pixels = torch.from_numpy(image[None]).float().requires_grad_()
    coarse = LayerGradCam(network, layer).attribute(pixels, 0, relu_attributions=True)
    expected = LayerGradCam.interpolate(coarse, (SIDE, SIDE), "bilinear")[0, 0].detach()
    np.testing.assert_allclose(found, expected / expected.max(), atol=1e-4)
