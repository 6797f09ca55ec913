import numpy as np
import pytest

from msiscreen.networks.stain_jitter import STAINS, jitter_stain


def amounts(image):
    return np.linalg.solve(STAINS, -np.log(image.reshape(-1, 3).T / 255))


def test_a_strength_of_zero_changes_no_pixel():
    image = np.random.default_rng(0).integers(256, size=(40, 30, 3), dtype=np.uint8)
    assert np.array_equal(jitter_stain(image[::-1], np.random.default_rng(1), 0), image[::-1])


def test_each_stain_is_scaled_and_shifted_over_the_whole_allowed_range():
    image = np.random.default_rng(0).integers(90, 180, size=(40, 30, 3), dtype=np.uint8)
    before, lines = amounts(image), []
    for seed in range(40):
        after = amounts(jitter_stain(image, np.random.default_rng(seed), 0.1))
        for old, new in zip(before, after, strict=True):
            lines.append(np.polyfit(old, new, 1))
            assert np.abs(np.polyval(lines[-1], old) - new).max() < 0.03
    assert np.min(lines, axis=0) == pytest.approx([0.9, -0.1], abs=0.01)
    assert np.max(lines, axis=0) == pytest.approx([1.1, 0.1], abs=0.01)


def test_the_generator_alone_decides_the_jitter():
    image = np.full((8, 8, 3), (200, 120, 170), np.uint8)
    first, again, other = (jitter_stain(image, np.random.default_rng(seed)) for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
