import itertools
import json
import shutil
from collections import Counter

import cv2
import numpy as np
import pytest
import simplejpeg
from slides.scans import SIDE, Tiled, at, by_openslide, difference, section, stained, write_scan

from msiscreen.slides.grid import Grid
from msiscreen.study.bags import read_notes


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """A patient's two slides, of 36 and 12 tiles of tissue."""
    folder = tmp_path_factory.mktemp("pair")
    return [
        write_scan(folder / "large.tif", section(6, 6)),
        write_scan(folder / "small.tif", section(3, 4, seed=1)),
    ]


@pytest.mark.parametrize("kind", ["ycbcr", "aperio", "zlib"])
@pytest.mark.parametrize(("mpp", "size"), [(2.0, 64), (1.93, 56), (2.0, 160)])
def test_each_stored_tile_is_what_openslide_shows_at_its_coordinates(tmp_path, kind, mpp, size):
    path = write_scan(tmp_path / "a.tif", stained(400, 540, grain=6), mpp, kind=kind)
    tiled = Tiled(tmp_path, path, size=size, min_sharpness=0)
    side = tiled.notes["side"]
    assert side * mpp == pytest.approx(256, rel=0.01)
    assert tiled.tiles[0].shape == (12, size, size, 3)
    for tile, corner in zip(tiled.tiles[0], tiled.coords[0], strict=True):
        assert difference(tile, by_openslide(path, corner, (side, side), (size, size))) < 3


def test_20x_and_40x_scans_of_one_section_give_the_same_tiles(tmp_path):
    at_40x = stained(1024, 2048, grain=14)
    at_20x = cv2.resize(at_40x, (1024, 512), interpolation=cv2.INTER_AREA)
    tiled = Tiled(
        tmp_path,
        write_scan(tmp_path / "40.svs", at_40x, 0.25, (1, 4), "aperio"),
        write_scan(tmp_path / "20.svs", at_20x, 0.5, (1, 4), "aperio"),
        size=224,
    )
    assert [result.notes["side"] for result in tiled.results] == [1024, 512]
    assert tiled.coords[0].tolist() == (2 * tiled.coords[1]).tolist() == [[0, 0], [1024, 0]]
    assert difference(*tiled.tiles) < 2


def test_the_quota_is_shared_uniformly_among_a_patients_slides(tmp_path, pair):
    drawn = Counter()
    for seed in range(30):
        tiled = Tiled(tmp_path, *pair, max_tiles=16, seed=seed)
        assert len(tiled.cells(0)) + len(tiled.cells(1)) == 16
        drawn.update((place, cell) for place in (0, 1) for cell in tiled.cells(place))
    # Each of 48 tiles is drawn with probability 1/3: a count has mean 10 and variance 20/3.
    assert len(drawn) == 48
    assert 25 < sum((count - 10) ** 2 for count in drawn.values()) / (20 / 3) < 80
    assert sum(n for (place, _), n in drawn.items() if place) == pytest.approx(120, abs=24)


def test_nothing_is_decoded_or_classified_once_the_quota_is_full(tmp_path, pair, monkeypatch):
    reads, verdicts, read = [], [], Grid.read
    monkeypatch.setattr(Grid, "read", lambda grid, cell: reads.append(cell) or read(grid, cell))

    def keep(tiles):
        verdicts.extend(tiles[:, 0, 0, 0] % 2 == 0)
        return tiles[:, 0, 0, 0] % 2 == 0

    tiled = Tiled(tmp_path, *pair, keep=keep, max_tiles=6)
    assert sum(verdicts) == sum(result.count for result in tiled.results) == 6
    assert len(reads) == len(verdicts) == sum(r.notes["examined"] for r in tiled.results) < 30
    assert verdicts[-1]
    assert (np.concatenate(tiled.tiles)[:, 0, 0, 0] % 2 == 0).all()


def test_the_classifier_sees_the_normalised_tiles_that_are_stored(tmp_path, pair):
    seen = []

    def keep(tiles):
        seen.append(tiles.copy())
        return np.ones(len(tiles), bool)

    tiled = Tiled(tmp_path, pair[0], keep=keep, stain="macenko")
    assert np.array_equal(np.concatenate(seen), tiled.tiles[0])
    assert difference(tiled.tiles[0], Tiled(tmp_path, pair[0]).tiles[0]) > 5


def test_a_smaller_quota_keeps_a_subset_with_the_same_pixels(tmp_path, pair):
    few, many = (Tiled(tmp_path, pair[0], stain="macenko", max_tiles=n) for n in (5, 20))
    larger = dict(zip(map(tuple, many.coords[0].tolist()), many.tiles[0], strict=True))
    assert len(few.tiles[0]) == 5
    for corner, tile in zip(few.coords[0].tolist(), few.tiles[0], strict=True):
        assert np.array_equal(tile, larger[tuple(corner)])


def test_numeric_and_dotted_names_change_no_byte_of_the_result(tmp_path, pair):
    first = Tiled(tmp_path, *pair, max_tiles=9, stain="macenko")
    other = tmp_path / "größe 2"
    other.mkdir()
    names = [other / "9.1.TCGA-A6.01.svs", other / "007"]
    for path, name in zip(pair, names, strict=True):
        shutil.copy(path, name)
    second = Tiled(other, *names, max_tiles=9, stain="macenko")
    assert first.results == second.results
    assert [bag.read_bytes() for bag in first.bags] == [bag.read_bytes() for bag in second.bags]


def test_a_slide_that_the_sample_misses_has_an_empty_bag_and_no_problem(tmp_path, pair):
    tiled = Tiled(tmp_path, *pair, max_tiles=1, stain="macenko")
    assert [result.problem for result in tiled.results] == [None, None]
    assert sorted(tiles.shape for tiles in tiled.tiles) == [(0, 64, 64, 3), (1, 64, 64, 3)]


def test_the_bag_holds_its_stain_reference_and_accounts_for_every_tile(tmp_path, pair):
    reference = {"mean": [70.0, 20.0, -10.0], "sd": [15.0, 8.0, 6.0]}
    verdicts = itertools.cycle([True, False])
    tiled = Tiled(
        tmp_path,
        pair[0],
        keep=lambda tiles: np.fromiter(verdicts, bool, len(tiles)),
        stain="reinhard",
        stain_reference=reference,
        max_tiles=None,
    )
    notes = read_notes(tiled.bags[0])
    assert notes == tiled.notes
    assert notes["stain"]["reference"] == reference
    assert (notes["width"], notes["mpp"], notes["side"]) == (1024, 2.0, SIDE)
    assert (notes["candidates"], notes["examined"], notes["kept"]) == (36, 36, 18)
    assert {k: n for k, n in notes["dropped"].items() if n} == {"background": 28, "classifier": 18}
    assert tmp_path.name not in json.dumps(notes)


def test_the_thumbnail_shows_kept_tiles_in_full_colour_and_fades_the_rest(tmp_path, pair):
    tiled = Tiled(tmp_path, pair[1], max_tiles=5)
    shown, plain = (
        cv2.resize(simplejpeg.decode_jpeg(image), (6 * SIDE, 5 * SIDE))
        for image in (tiled.results[0].kept_thumbnail, tiled.results[0].plain_thumbnail)
    )
    assert difference(plain, section(3, 4, seed=1)) < 8
    cells = itertools.product(range(1, 4), range(1, 5))
    assert {c for c in cells if difference(shown[at(*c)], plain[at(*c)]) < 15} == tiled.cells()
