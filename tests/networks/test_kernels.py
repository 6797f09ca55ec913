"""The CPU's quick kernels give what PyTorch's own give."""

import numpy as np
import pytest
import torch

from msiscreen.networks.backbones import fetch, restored
from msiscreen.networks.hardware import Hardware


@pytest.mark.parametrize(
    "name", ["test_resnet", "test_efficientnet", "test_convnext", "test_nfnet", "test_vit"]
)
def test_a_loaded_network_gives_its_own_outputs_whatever_it_saw_before(name):
    network = restored(fetch(name, 96, pretrained=False, weights=None, options={}))
    images = np.random.default_rng(0).integers(256, size=(23, 96, 96, 3), dtype=np.uint8)
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.02 * torch.randn_like(parameter)
        expected = network(torch.from_numpy(images)).numpy()
    fresh, used = (Hardware("cpu", torch.float32).for_fixed_weights() for _ in range(2))
    found = fresh.infer(fresh.hold(network), images)
    np.testing.assert_allclose(found, expected, atol=1e-5 * np.abs(expected).max())
    used.infer(network, images[:1])
    np.testing.assert_array_equal(used.infer(network, images), found)
