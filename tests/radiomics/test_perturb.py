"""The simulated second reader."""

import numpy as np
import pytest
from scipy import ndimage

from msiscreen.radiomics.perturb import perturb_mask
from msiscreen.radiomics.volume import Volume


def volume(inside, spacing=(1.0, 1.0, 1.0)):
    return Volume(inside.astype(np.uint8), spacing, (0, 0, 0), (1, 0, 0, 0, 1, 0, 0, 0, 1))


def radii(spacing):
    z, y, x = np.meshgrid(*(np.arange(-24, 24, step) for step in spacing[::-1]), indexing="ij")
    return np.sqrt(x**2 + y**2 + z**2)


@pytest.mark.parametrize("spacing", [(1, 1, 1), (0.5, 0.7, 4)])
@pytest.mark.parametrize("seed", range(3))
def test_the_contour_moves_by_a_millimetre_or_two_and_stays_in_one_piece(spacing, seed):
    radius = radii(spacing)
    moved = perturb_mask(volume(radius < 15, spacing), seed).voxels
    distances = np.abs(radius - 15)[moved != (radius < 15)]
    assert 0.8 < np.percentile(distances, 95) < max(3, *spacing)
    assert ndimage.label(moved, np.ones((3, 3, 3)))[1] == 1


def test_the_seed_alone_decides_the_mask():
    mask = volume(radii((1, 1, 1)) < 15)
    first, again, other = (perturb_mask(mask, seed).voxels for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_scattered_voxels_on_one_slice_stay_on_it_and_never_vanish():
    inside = np.zeros((5, 30, 30))
    inside[2, 0, 0] = inside[2, 20, 29] = 1
    for seed in range(50):
        moved = perturb_mask(volume(inside), seed).voxels
        assert moved[2].sum() == moved.sum() > 0
