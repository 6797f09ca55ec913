import tracemalloc

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from slides.scans import Tiled, by_openslide, difference, section, stained, write_dicom, write_scan

from msiscreen.slides import reading
from msiscreen.slides.reading import open_slide


@pytest.mark.parametrize("kind", ["ycbcr", "aperio"])
@pytest.mark.parametrize(("by", "tolerance"), [(1, 0), (2, 2), (4, 2), (8, 2)])
def test_the_fast_path_agrees_with_openslide_on_any_region(tmp_path, kind, by, tolerance):
    path = write_scan(tmp_path / "a.tif", stained(700, 500, grain=16), kind=kind)
    rng = np.random.default_rng(by)
    with open_slide(path) as slide:
        level = slide.level(by)
        assert (level.reader, level.downsample) == ("jpeg_tiles", by)
        for _ in range(10):
            x, y = rng.integers([level.width - 8, level.height - 8]).tolist()
            size = rng.integers(8, [level.width - x, level.height - y], endpoint=True).tolist()
            truth = by_openslide(path, (x * by, y * by), (size[0] * by, size[1] * by), size)
            assert difference(level.read(x, y, *size), truth) <= tolerance


def write_coded(path, streams, shape, photometric="ycbcr", **options):
    tifffile.imwrite(
        path,
        iter(streams),
        shape=(*shape, 3),
        dtype=np.uint8,
        tile=(256, 256),
        compression="jpeg",
        compressionargs={"outcolorspace": photometric},
        subsampling=(2, 2) if photometric == "ycbcr" else (1, 1),
        photometric="rgb",
        metadata=None,
        **options,
    )
    return path


def test_rgb_tiles_with_no_marker_of_their_own_keep_their_colours(tmp_path):
    image = stained(256, 256)
    stream = imagecodecs.jpeg8_encode(image, 95, colorspace="RGB", outcolorspace="RGB")
    adobe = stream.index(b"\xff\xee\x00\x0eAdobe")
    bare = stream[:adobe] + stream[adobe + 16 :]
    for named, numbered in (
        (b"R\x11\x00G\x11\x00B", b"\x00\x11\x00\x01\x11\x00\x02"),
        (b"\x03R\x00G\x00B", b"\x03\x00\x00\x01\x00\x02"),
    ):
        bare = bare.replace(named, numbered)
    assert difference(imagecodecs.jpeg8_decode(bare), image) > 20
    with open_slide(write_coded(tmp_path / "a.tif", [bare], (256, 256), "rgb")) as slide:
        assert slide.level(1).reader == "jpeg_tiles"
        assert difference(slide.level(1).read(0, 0, 256, 256), image) < 2


def test_tiles_that_contradict_the_tiffs_colour_space_are_left_to_openslide(tmp_path):
    stream = imagecodecs.jpeg8_encode(stained(256, 256), 95, subsampling="444")
    with open_slide(write_coded(tmp_path / "a.tif", [stream], (256, 256), "rgb")) as slide:
        assert slide.level(1).reader == "openslide"


@pytest.mark.parametrize("description", [None, "Aperio Image Library\n|MPP = 2"])
def test_a_tile_that_was_not_scanned_is_glass_to_both_readers(tmp_path, monkeypatch, description):
    stream = imagecodecs.jpeg8_encode(stained(256, 256), 90)
    path = write_coded(tmp_path / "a.tif", [stream, b""], (256, 512), description=description)
    for reader in ("jpeg_tiles", "openslide"):
        with open_slide(path) as slide:
            assert slide.level(1).reader == reader
            image = slide.level(1).read(0, 0, 512, 256)
        assert (image[:, 256:] == 255).all()
        assert difference(image, by_openslide(path, (0, 0), (512, 256), (512, 256))) == 0
        monkeypatch.setattr(reading, "PLAIN_TIFFS", set())


def test_the_coarsest_level_that_is_fine_enough_is_read(tmp_path):
    path = write_scan(tmp_path / "a.tif", stained(512, 512), downsamples=(1, 4), kind="zlib")
    with open_slide(path) as slide:
        assert [slide.level(wanted).downsample for wanted in (0.8, 3, 3.99, 9)] == [1, 1, 4, 4]
        assert slide.level(9, pyramid=False).downsample == 1


def test_a_region_read_in_blocks_is_the_region_read_whole(tmp_path, monkeypatch):
    path = write_scan(tmp_path / "a.tif", stained(900, 700, grain=40))
    monkeypatch.setattr(reading, "BLOCK", 200)
    with open_slide(path) as slide:
        image = slide.level(1).read_scaled(30, 50, (650, 830), (70, 90))
    assert difference(image, by_openslide(path, (30, 50), (650, 830), (70, 90))) < 1


@pytest.mark.parametrize("fast", [True, False])
def test_memory_does_not_grow_with_a_slide_that_has_no_pyramid(tmp_path, monkeypatch, fast):
    monkeypatch.setattr(reading, "BLOCK", 256)
    monkeypatch.setattr("msiscreen.slides.jpeg_tiles.CACHE_BYTES", 1 << 20)
    if not fast:
        monkeypatch.setattr(reading, "PLAIN_TIFFS", set())
    stream = imagecodecs.jpeg8_encode(stained(256, 256), 50)
    peaks = []
    for across in (8, 16):
        path = write_coded(tmp_path / "a.tif", [stream] * across**2, (256 * across,) * 2)
        with monkeypatch.context() as patch:
            patch.setattr("slides.scans.read_items", lambda bag: None)
            tracemalloc.start()
            tiled = Tiled(tmp_path, path, mpp=1.0, size=128, max_tiles=None)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
        assert tiled.results[0].count == across**2
    assert peaks[1] < 1.3 * peaks[0]


def test_a_dicom_slide_is_read_from_any_of_its_files_or_from_its_folder(tmp_path):
    image = section(2, 2)
    full = write_dicom(tmp_path / "slide" / "b", image, series=1)
    small = write_dicom(tmp_path / "slide" / "a", cv2.resize(image, (128, 128)), 1, mpp=8.0)
    (tmp_path / "slide" / "notes.txt").write_text("not DICOM")
    for path in (full, small, full.parent):
        tiled = Tiled(tmp_path, path, size=128)
        assert tiled.cells() == {(1, 1), (1, 2), (2, 1), (2, 2)}
        assert np.array_equal(tiled.tiles[0][0], image[128:256, 128:256])
    twice = Tiled(tmp_path, full, small)
    assert twice.results[0].count == 4
    assert "already read" in twice.results[1].problem.problem


def test_a_folder_of_two_dicom_slides_is_a_problem(tmp_path):
    for series in (1, 2):
        write_dicom(tmp_path / "slide" / f"{series}.dcm", section(1, 1), series)
    assert "holds 2 DICOM slides" in Tiled(tmp_path, tmp_path / "slide").problem.problem
