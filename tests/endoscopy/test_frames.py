import cv2
import numpy as np
import PIL.Image
import pytest
from shared_data import DATA, needs_shared

from msiscreen.demo.frames import FIELD, draw_frame
from msiscreen.endoscopy import quality
from msiscreen.endoscopy.crop import crop_border
from msiscreen.endoscopy.frames import prepare_frame, prepare_frames
from msiscreen.study import images
from msiscreen.study.bags import read_items
from msiscreen.study.config.sources import EndoscopySource
from msiscreen.study.errors import UnusableFile

SETTINGS = EndoscopySource(kind="endoscopy", files="{patient}", size=64).settings()
FRAME = draw_frame(0, np.random.default_rng(0))


def verdict(frame):
    return quality.fault(quality.measure(crop_border(frame)), SETTINGS["quality"])


def real(*names):
    folders = [DATA / "colonoscopy" / name for name in names]
    return [images.read_image(file, 320) for folder in folders for file in sorted(folder.iterdir())]


@pytest.mark.parametrize("border", [0, 16, 255])
def test_the_crop_leaves_the_field_alone(border):
    field = FRAME[40:160, 100:240]
    frame = np.pad(field, ((9, 30), (70, 15), (0, 0)), constant_values=border)
    cv2.putText(frame, "ID 123456", (1, 40), cv2.FONT_HERSHEY_PLAIN, 0.7, (200, 200, 200))
    np.testing.assert_array_equal(crop_border(frame), field)


def test_the_crop_does_not_hide_glare_from_quality_control():
    frame = FRAME[40:160, 100:240].copy()
    frame[:, :55] = 255
    assert verdict(frame) == "overexposed"


@pytest.mark.parametrize("fault", ["", "blurred", "overexposed", "dark", "narrow-band"])
def test_a_faulty_frame_is_dropped_with_its_reason(fault):
    for seed in range(5):
        assert verdict(draw_frame(0, np.random.default_rng(seed), fault)) == (fault or None)


@pytest.mark.parametrize(
    ("suffix", "mode"), [("jpg", "RGB"), ("png", "RGBA"), ("BMP", "RGB"), ("jpg", "CMYK")]
)
@pytest.mark.parametrize("scale", [1, 6])
def test_each_format_and_size_gives_the_same_stored_frame(tmp_path, suffix, mode, scale):
    image = PIL.Image.fromarray(FRAME)
    large = image.resize((image.width * scale, image.height * scale), PIL.Image.LANCZOS)
    large.convert(mode).save(tmp_path / f"frame.{suffix}", quality=95)
    stored, _ = prepare_frame(tmp_path / f"frame.{suffix}", SETTINGS)
    expected = images.resized(FRAME[12 : 12 + FIELD, 72 : 72 + FIELD], 64)
    assert np.abs(stored.astype(int) - expected).mean() < 3


def test_unreadable_files_are_problems_and_cost_no_other_frame(tmp_path):
    PIL.Image.fromarray(FRAME).save(tmp_path / "good.jpg")
    PIL.Image.new("RGB", (1, 1)).save(tmp_path / "dot.png")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "good.jpg").read_bytes()[:3000])
    (tmp_path / "empty.jpg").touch()
    items = [{"file": tmp_path / name} for name in ("cut.jpg", "empty.jpg", "dot.png", "good.jpg")]
    cut, empty, dot, good = prepare_frames(items, SETTINGS, tmp_path)
    assert "cut short" in cut["problem"]
    assert "not a JPEG" in empty["problem"]
    assert (dot["dropped"], good["first"]) == ("dark", 0)
    assert read_items(tmp_path / good["bag"]).shape == (1, 64, 64, 3)


def test_a_failing_disk_is_no_fault_of_the_frame(tmp_path):
    with pytest.raises(FileNotFoundError):
        prepare_frames([{"file": tmp_path / "unmounted.jpg"}], SETTINGS, tmp_path)


def test_an_image_past_the_limit_is_refused_before_it_is_decoded(tmp_path):
    PIL.Image.new("1", (10000, 9000)).save(tmp_path / "huge.png")
    with pytest.raises(UnusableFile, match="80 megapixels"):
        images.read_image(tmp_path / "huge.png", 224)


@needs_shared
def test_real_frames_are_kept_and_their_spoilt_copies_dropped():
    frames = real("cp_child_a", "cp_child_b")
    assert np.mean([verdict(frame) is None for frame in frames]) > 0.95
    assert all(verdict(cv2.GaussianBlur(frame, (0, 0), 3)) for frame in frames)
    brighter = [verdict(cv2.convertScaleAbs(frame, alpha=3)) for frame in frames]
    assert brighter.count("overexposed") > 0.95 * len(frames)


@needs_shared
def test_real_borders_are_removed():
    for frame in real("nerthus"):
        lit = crop_border(frame).max(axis=2) > 12
        assert 0.6 < lit.size / frame[..., 0].size < 0.85
        assert min(edge.mean() for edge in (lit[1], lit[-2], lit[:, 1], lit[:, -2])) > 0.15
