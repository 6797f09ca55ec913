import json

import cv2
import numpy as np
import pytest
from shared_data import DATA, needs_shared
from slides.scans import STAINS, difference, stained

from msiscreen.slides.stain import METHODS, default_reference, estimate, fit_reference
from msiscreen.study.errors import UnusableFile

each_method = pytest.mark.parametrize("method", METHODS)


def some_stains(seed):
    stains = STAINS * np.random.default_rng(seed).uniform(0.85, 1.15, (2, 3))
    return stains / np.linalg.norm(stains, axis=1, keepdims=True)


def degrees(one, other):
    return np.degrees(np.arccos((np.array(one) * other).sum(axis=1).clip(max=1)))


@pytest.mark.parametrize("seed", range(10))
def test_macenko_finds_the_stains_that_an_image_was_mixed_from(seed):
    found = fit_reference("macenko", stained(200, 200, seed, some_stains(seed)))
    assert degrees(found["stains"], some_stains(seed)).max() < 2


@pytest.mark.parametrize("seed", range(5))
def test_macenko_gives_what_unmixing_and_mixing_each_pixel_gives(seed):
    tiles = np.random.default_rng(seed).integers(256, size=(2, 40, 40, 3), dtype=np.uint8)
    normalise = estimate("macenko", [stained(99, 99, seed, some_stains(seed))])
    source, target = normalise.estimate, default_reference("macenko")
    density = -np.log((tiles.reshape(-1, 3).T + 1.0) / 240)
    amounts = np.linalg.lstsq(np.transpose(source["stains"]), density)[0].T
    amounts *= np.divide(target["concentrations"], source["concentrations"])
    expected = (240 * np.exp(-amounts @ target["stains"])).clip(0, 255).reshape(tiles.shape)
    assert np.abs(normalise(tiles) - expected).max() < 0.51


def test_macenko_saturates_to_white_where_the_density_is_far_below_zero():
    source = {"stains": [[0.6, 0.7, 0.38], [0.57, 0.72, 0.39]], "concentrations": [1, 1]}
    normalise = METHODS["macenko"].transfer(source, default_reference("macenko"))
    assert normalise(np.full((16, 16, 3), (255, 0, 0), np.uint8))[0, 0, 0] == 255


def lab(image):
    return cv2.cvtColor(image.reshape(1, -1, 3).astype(np.float32) / 255, cv2.COLOR_RGB2Lab)[0]


def test_reinhard_gives_tiles_the_references_mean_and_spread():
    target = stained(99, 99, 1, some_stains(1) * 1.2)
    tiles = stained(200, 200, 2, some_stains(2) * 0.7)[None]
    result = estimate("reinhard", tiles, fit_reference("reinhard", target))(tiles)
    assert lab(result).mean(axis=0) == pytest.approx(lab(target).mean(axis=0), abs=0.7)
    assert lab(result).std(axis=0) == pytest.approx(lab(target).std(axis=0), abs=0.7)


@each_method
@pytest.mark.parametrize("seed", range(3))
def test_two_stainings_of_one_section_come_out_alike(method, seed):
    pale, dark = (stained(150, 150, 0, some_stains(seed + 9 * k) * k)[None] for k in (1, 2))
    after = [estimate(method, tiles)(tiles) for tiles in (pale, dark)]
    assert difference(*after) < difference(pale, dark) / 5


NOISE = np.random.default_rng(0).normal(0, 1, (64, 64, 3))
FEATURELESS = {
    "white": np.full((64, 64, 3), 255),
    "black": np.zeros((64, 64, 3)),
    "pink": np.full((64, 64, 3), (200, 100, 160)),
    "noisy glass": 240 + NOISE,
    "noisy pink": np.add((200, 100, 160), NOISE),
    "grey ramp": np.broadcast_to(np.arange(64)[:, None, None] * 3, (64, 64, 3)),
    "one pixel": np.full((1, 1, 3), 90),
}


@each_method
@pytest.mark.parametrize("name", FEATURELESS)
@pytest.mark.filterwarnings("error")
def test_blank_and_one_colour_tiles_are_left_alone_and_refused_as_a_reference(method, name):
    tiles = FEATURELESS[name].astype(np.uint8)[None]
    assert np.array_equal(estimate(method, tiles)(tiles), tiles)
    with pytest.raises(UnusableFile, match="blank or of one colour"):
        fit_reference(method, tiles[0])


@each_method
def test_a_tile_comes_out_the_same_in_any_batch_and_through_a_stored_reference(method):
    tiles = np.stack([stained(64, 64, seed) for seed in range(4)])
    reference = fit_reference(method, stained(64, 64, 9, some_stains(9) * 1.5))
    together = estimate(method, tiles, reference)(tiles)
    restored = estimate(method, tiles, json.loads(json.dumps(reference)))
    assert np.array_equal(restored(tiles[2:3]), together[2:3])
    assert difference(together, estimate(method, tiles)(tiles)) > 3


def test_a_reference_of_the_other_method_is_refused():
    with pytest.raises(ValueError, match="not made for the method macenko"):
        estimate("macenko", [stained(64, 64)], default_reference("reinhard"))


@needs_shared
@each_method
def test_the_built_in_reference_is_the_look_of_real_tumour_tiles(method):
    files = sorted((DATA / "he_tiles" / "tcga").glob("*/*.jpg"))[::5]
    tiles = np.stack([cv2.imread(str(file), cv2.IMREAD_COLOR_RGB) for file in files])
    assert difference(estimate(method, tiles)(tiles[:20]), tiles[:20]) < 5
