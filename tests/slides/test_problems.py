import errno
import os
from pathlib import Path

import cv2
import numpy as np
import openslide
import pytest
import tifffile
from shared_data import DATA, needs_shared
from slides.scans import (
    GLASS,
    Tiled,
    by_openslide,
    difference,
    overwrite_tile,
    section,
    stained,
    write_scan,
)

from msiscreen.slides.jpeg_tiles import JpegPage


def corrupt(path, kind="ycbcr", downsamples=(1,)):
    write_scan(path, section(4, 4), kind=kind, downsamples=downsamples)
    overwrite_tile(path, 10)


def cut_short(path):
    path.write_bytes(write_scan(path, section(4, 4)).read_bytes()[:-500])


def garble(path, tag, value):
    with tifffile.TiffFile(write_scan(path, section(1, 1)), mode="r+b") as tiff:
        tiff.pages[0].tags[tag].overwrite(value)


BAD_SLIDES = {
    "no resolution": (lambda p: write_scan(p, section(1, 1), None), "no plausible resolution"),
    "72 dpi": (lambda p: write_scan(p, section(1, 1), 25400 / 72), "no plausible resolution"),
    "300 dpi": (lambda p: write_scan(p, section(1, 1), 25400 / 300), "no plausible resolution"),
    "oblong pixels": (lambda p: write_scan(p, section(1, 1), (2.0, 1.0)), "not square"),
    "coarse": (lambda p: write_scan(p, section(1, 1), 16.0), "too coarse"),
    "tiny": (lambda p: write_scan(p, stained(100, 400)), "smaller than one tile"),
    "glass": (lambda p: write_scan(p, np.full((400, 400, 3), GLASS, np.uint8)), "No tile"),
    "blurred": (lambda p: write_scan(p, cv2.blur(stained(256, 256), (41, 41))), "out of focus"),
    "empty": (lambda p: p.write_bytes(b""), "not a slide"),
    "text": (lambda p: p.write_text("Access denied"), "not a slide"),
    "empty folder": (lambda p: p.mkdir(), "not a slide"),
    "garbled height": (lambda p: garble(p, "ImageLength", 16_000_000), "damaged"),
    "garbled tile": (lambda p: garble(p, "TileLength", 1 << 24), "damaged"),
    "cut short": (cut_short, "damaged"),
    "corrupt JPEG": (corrupt, "damaged"),
    "corrupt zlib": (lambda p: corrupt(p, "zlib"), "damaged"),
}


@pytest.mark.parametrize("case", BAD_SLIDES)
def test_a_bad_slide_gets_a_true_problem_and_no_bag_and_costs_the_others_nothing(tmp_path, case):
    write, words = BAD_SLIDES[case]
    write(tmp_path / "secret.svs")
    good = write_scan(tmp_path / "good.tif", section(2, 2))
    tiled = Tiled(tmp_path, tmp_path / "secret.svs", good)
    assert words in tiled.problem.problem
    assert "secret" not in tiled.problem.problem + tiled.problem.remedy
    assert not tiled.bags[0].exists()
    assert (tiled.results[1].problem, len(tiled.tiles[1])) == (None, 4)


@pytest.mark.parametrize("kind", ["ycbcr", "aperio", "zlib"])
def test_a_slide_found_corrupt_midway_hands_its_quota_to_the_others(tmp_path, kind):
    bad = write_scan(tmp_path / "bad.tif", stained(1440, 1440), downsamples=(1, 2), kind=kind)
    overwrite_tile(bad, 76)  # late in the reading order, and the thumbnail's level is whole
    good = write_scan(tmp_path / "good.tif", stained(1280, 1280))
    classified = []

    def keep(tiles):
        classified.append(len(tiles))
        return np.ones(len(tiles), bool)

    tiled = Tiled(tmp_path, bad, good, keep=keep, size=128, max_tiles=100, seed=1)
    assert "damaged" in tiled.problem.problem
    assert not tiled.bags[0].exists()
    assert len(tiled.tiles[1]) == 100 < sum(classified)


def test_the_configured_resolution_serves_only_slides_that_state_none(tmp_path):
    silent = write_scan(tmp_path / "a.tif", stained(256, 256), None)
    stating = write_scan(tmp_path / "b.tif", stained(256, 256), 2.0)
    results = Tiled(tmp_path, silent, stating, mpp=4.0).results
    assert [(r.notes["mpp_from"], r.count) for r in results] == [("settings", 16), ("file", 4)]


def test_a_slide_with_nothing_that_the_classifier_wants_is_a_problem(tmp_path):
    path = write_scan(tmp_path / "a.tif", section(2, 2))
    tiled = Tiled(tmp_path, path, keep=lambda tiles: np.zeros(len(tiles), bool))
    assert "classifier chose none" in tiled.problem.problem


def raising(error):
    def fail(*_):
        raise error

    return fail


def test_a_missing_slide_or_outline_is_not_a_fault_of_content(tmp_path):
    with pytest.raises(FileNotFoundError):
        Tiled(tmp_path, tmp_path / "gone.svs")
    with pytest.raises(FileNotFoundError):
        Tiled(tmp_path, write_scan(tmp_path / "a.tif", section(1, 1)), outline=tmp_path / "gone")


def test_a_failing_disk_fails_the_job_on_the_fast_path(tmp_path, monkeypatch):
    monkeypatch.setattr(JpegPage, "stream", raising(OSError(errno.EIO, "failing")))
    with pytest.raises(OSError, match="failing"):
        Tiled(tmp_path, write_scan(tmp_path / "a.tif", section(1, 1)))


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (f"Couldn't open a.tif: {os.strerror(errno.ESTALE)}", OSError),
        ("Insufficient memory (case 4)", MemoryError),
    ],
)
def test_a_machine_fault_that_openslide_names_fails_the_job(
    tmp_path, monkeypatch, message, expected
):
    error = openslide.OpenSlideError(message)
    monkeypatch.setattr(openslide.OpenSlide, "read_region", raising(error))
    with pytest.raises(expected):
        Tiled(tmp_path, write_scan(tmp_path / "a.tif", section(1, 1), kind="zlib"))


def test_a_slide_is_not_blamed_while_its_bytes_cannot_be_read(tmp_path, monkeypatch):
    (tmp_path / "a.svs").write_text("OpenSlide calls an unreadable file unsupported")
    monkeypatch.setattr(Path, "open", raising(PermissionError()))
    with pytest.raises(PermissionError):
        Tiled(tmp_path, tmp_path / "a.svs")


@needs_shared
@pytest.mark.parametrize(
    ("name", "reader", "least", "tolerance"),
    [
        ("CMU-1-Small-Region.svs", "jpeg_tiles", 5, 4),
        # Read from its level 1, which was compressed apart from level 0.
        ("TCGA-CR-7395-01A-01-TS1.svs", "openslide", 30, 9),
    ],
)
def test_real_slides_agree_with_openslide(tmp_path, name, reader, least, tolerance):
    path = DATA / "wsi" / name
    tiled = Tiled(tmp_path, path, size=224, mpp=0.5)
    assert tiled.notes["reader"] == reader
    assert tiled.results[0].count >= least
    for tile, corner in zip(tiled.tiles[0][:6], tiled.coords[0], strict=False):
        truth = by_openslide(path, corner, (tiled.notes["side"],) * 2, (224, 224))
        assert difference(tile, truth) < tolerance


@needs_shared
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("TCGA-CR-7395-01A-01-TS1.svs", "no plausible resolution"),
        ("boxes.tiff", "no plausible resolution"),
        ("dicom_camelyon", "At 29 microns per pixel, the slide is too coarse"),
        ("dicom_tiny/sm_image.dcm", "At 25 × 25 microns, the slide is smaller than one tile"),
    ],
)
def test_real_files_that_cannot_be_tiled_get_a_true_problem(tmp_path, name, words):
    assert words in Tiled(tmp_path, DATA / "wsi" / name, size=224).problem.problem


@needs_shared
@pytest.mark.parametrize("name", ["CMU-1-Small-Region.svs", "TCGA-CR-7395-01A-01-TS1.svs"])
def test_a_real_slide_with_zeros_in_its_middle_is_a_problem(tmp_path, name):
    content = bytearray((DATA / "wsi" / name).read_bytes())
    content[800_000:900_000] = bytes(100_000)
    (tmp_path / name).write_bytes(content)
    tiled = Tiled(tmp_path, tmp_path / name, size=224, mpp=0.5, pyramid=False)
    assert "damaged" in tiled.problem.problem
