import numpy as np
import pytest
import torch

from msiscreen.networks.backbones import fetch
from msiscreen.networks.sampling import Subject
from msiscreen.study.bags import BagWriter


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def tiny():
    return fetch("test_resnet", 32, pretrained=False, weights=None, options={})


@pytest.fixture(scope="session")
def patients(tmp_path_factory):
    """Sixty patients with one to three images of noise. A positive patient's are redder."""
    folder, rng, found = tmp_path_factory.mktemp("bags"), np.random.default_rng(0), {}
    for number in range(60):
        label, count = int(number % 3 == 0), int(rng.integers(1, 4))
        with BagWriter(folder / f"{number}.h5") as bag:
            bag.add(
                rng.integers(60, 140, (count, 32, 32, 3), np.uint8) + np.uint8([70 * label, 0, 0])
            )
        found[f"P{number}"] = Subject(label, ((folder / f"{number}.h5", count),))
    return found
