import numpy as np
import pytest
from slides.scans import Tiled, by_openslide, difference, stained, write_scan


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    path = tmp_path_factory.mktemp("scan") / "a.tif"
    return write_scan(path, stained(640, 640, grain=12), downsamples=(1, 4))


def test_wider_views_are_what_openslide_shows_around_the_tiles_centre(scan, tmp_path):
    tiled = Tiled(tmp_path, scan, size=32, min_sharpness=0, context=(2, 4))
    tiles = dict(zip(map(tuple, tiled.coords[0].tolist()), tiled.tiles[0], strict=True))
    for view, side in zip(np.split(tiles[256, 256], 3), (128, 256, 512), strict=True):
        corner = (320 - side // 2,) * 2
        assert difference(view, by_openslide(scan, corner, (side, side), (32, 32))) < 4
    widest = tiles[0, 0][64:]
    assert (widest[:12] == 255).all(), "beyond the edge is glass"
    assert difference(widest[12:, 12:], by_openslide(scan, (0, 0), (320, 320), (20, 20))) < 4


def test_the_classifier_can_see_normalised_tiles_while_plain_ones_are_stored(scan, tmp_path):
    def tiles(**settings):
        seen = []

        def keep(batch):
            seen.append(batch.copy())
            return np.ones(len(batch), bool)

        stored = Tiled(tmp_path, scan, keep=keep, size=32, min_sharpness=0, **settings).tiles[0]
        return np.concatenate(seen), stored

    normalised, plain = tiles(stain="macenko")[1], tiles(stain="none")[1]
    assert difference(normalised, plain) > 2
    for found, expected in zip(
        tiles(stain="macenko", model_stain="none"), (normalised, plain), strict=True
    ):
        np.testing.assert_array_equal(found, expected)
