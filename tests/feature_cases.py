"""Seeded synthetic regions, and the comparison of two rows of radiomics features."""

from importlib.util import find_spec

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from msiscreen.radiomics.parameter_file import complete_parameters
from msiscreen.radiomics.volume import Volume

# Without PyRadiomics, the folder tests/radiomics is found in its place, with no origin.
needs_pyradiomics = pytest.mark.skipif(
    find_spec("radiomics").origin is None, reason="PyRadiomics, the reference, is not installed"
)

KINDS = ("anisotropic", "oblique", "border", "one_slice", "constant", "few_voxels", "scattered")
SPACINGS = ((0.7, 0.7, 2.5), (0.5, 0.5, 5.0), (1.0, 1.0, 1.0), (0.977, 1.3, 3.0))


def volume(voxels, spacing=(1.0, 1.0, 1.0)):
    return Volume(voxels, spacing, (0.0, 0.0, 0.0), tuple(np.eye(3).ravel()))


def settings_with(images=None, features=None, **setting):
    given = {"setting": setting, "imageType": images, "featureClass": features}
    return complete_parameters(given, "test")


def random_case(kind, seed, dtype="int16"):
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    shape = np.array([rng.integers(6, 10), rng.integers(18, 25), rng.integers(18, 25)])
    texture = gaussian_filter(rng.normal(size=shape), 1) * 250 + rng.normal(60, 12, shape)
    if kind == "constant":
        texture[:] = rng.integers(1, 200)
        texture[0, 0, 0] += seed % 2  # odd seeds can be normalised
    if np.dtype(dtype).kind == "u":
        texture = texture.clip(0, 255)

    centre = shape * (rng.choice([0.1, 0.9], 3) if kind == "border" else rng.uniform(0.4, 0.6, 3))
    offsets = (np.moveaxis(np.indices(shape), 0, -1) - centre) / (shape * rng.uniform(0.2, 0.3, 3))
    inside = (offsets**2).sum(axis=-1) + rng.normal(0, 0.15, shape) < 1
    z, y, x = centre.astype(int)
    if kind == "one_slice":
        inside[np.arange(shape[0]) != z] = False
    elif kind == "scattered":
        inside &= rng.random(shape) < 0.5
    elif kind == "few_voxels":
        inside[:] = False
        inside[z : z + 2, y : y + 3, x : x + 3] = rng.random((2, 3, 3)) < 0.3
        inside[z, y : y + 2, x : x + 2] = True

    turned = Rotation.random(rng=rng).as_matrix() if kind == "oblique" else np.eye(3)
    spacing = SPACINGS[rng.integers(len(SPACINGS))]
    geometry = spacing, tuple(rng.uniform(-200, 200, 3)), tuple(turned.ravel())
    return Volume(texture.astype(dtype), *geometry), Volume(inside.astype(np.uint8), *geometry)


def disagreements(ours, reference):
    """The features that differ by over 1e-6 relative, or 1e-9 where both are about 0."""
    assert list(ours) == list(reference)
    close = np.isclose(list(ours.values()), list(reference.values()), 1e-6, 1e-9, equal_nan=True)
    return {k: (ours[k], reference[k]) for k, same in zip(ours, close, strict=True) if not same}
