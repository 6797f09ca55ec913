import cv2
import numpy as np
import pytest
from shared_data import DATA, needs_shared
from slides.scans import GLASS, Tiled, at, section, stained, write_scan

from msiscreen.slides.tiling import Tiling
from msiscreen.slides.tissue import sharpness, tissue_and_ink

TISSUE = {(row, column) for row in (1, 2) for column in (1, 2, 3)}
PENS = {"green": (30, 140, 90), "blue": (40, 60, 190), "black": (30, 30, 32), "red": (225, 45, 40)}


@pytest.mark.parametrize("pen", PENS)
def test_pen_marks_on_tissue_and_on_glass_are_left_out(tmp_path, pen):
    image = section(2, 3)
    for under in (image[at(0, 0)], image[at(1, 2)][:48]):
        under[:] = under * (np.array(PENS[pen]) / 255)  # ink filters the light
    tiled = Tiled(tmp_path, write_scan(tmp_path / "a.tif", image))
    assert tiled.cells() == TISSUE - {(1, 2)}
    assert tiled.notes["dropped"]["pen"] == 2


def test_blurred_tissue_and_a_flat_pink_smear_are_left_out(tmp_path):
    image = section(2, 3)
    image[at(2, 1)] = cv2.GaussianBlur(image[at(2, 1)], (0, 0), 4)
    image[at(0, 0)] = (220, 140, 190)
    path = write_scan(tmp_path / "a.tif", image)
    tiled = Tiled(tmp_path, path, size=128)
    assert tiled.cells() == TISSUE - {(2, 1)}
    assert tiled.notes["dropped"]["blur"] == 2
    assert Tiled(tmp_path, path, size=128, min_sharpness=0).cells() == TISSUE | {(0, 0)}


@pytest.mark.parametrize("glass", [(255, 255, 255), (243, 232, 240), (205, 205, 205)])
def test_pale_tissue_is_kept_and_glass_is_not_whatever_its_tint(tmp_path, glass):
    image = section(2, 3)
    image[at(1, 1)] = GLASS - (GLASS - stained(128, 128).astype(int)) // 3
    image = (image * (np.array(glass) / GLASS)).astype(np.uint8)
    tiled = Tiled(tmp_path, write_scan(tmp_path / "a.tif", image))
    assert tiled.cells() == TISSUE
    assert tiled.notes["candidates"] == len(TISSUE)


def test_a_tile_needs_the_set_share_of_tissue(tmp_path):
    image = section(2, 3)
    image[at(1, 1)][48:] = GLASS
    path = write_scan(tmp_path / "a.tif", image)
    assert Tiled(tmp_path, path).cells() == TISSUE - {(1, 1)}
    assert Tiled(tmp_path, path, min_tissue=0.3).cells() == TISSUE


def real_tiles(pattern):
    files = sorted((DATA / "he_tiles").glob(pattern))
    return [cv2.imread(str(file), cv2.IMREAD_COLOR_RGB) for file in files]


@needs_shared
@pytest.mark.parametrize(
    ("pattern", "is_tissue"),
    [(f"texture/{name}/*", True) for name in ("TUMOR", "STROMA", "LYMPHO", "MUCOSA")]
    + [("tissue/MUC/*", True), ("texture/EMPTY/*", False)],
)
def test_real_tissue_is_found_and_not_taken_for_ink(pattern, is_tissue):
    small = [cv2.resize(tile, (3, 3), interpolation=cv2.INTER_AREA) for tile in real_tiles(pattern)]
    tissue, ink = tissue_and_ink(np.hstack(small))
    assert tissue.mean() == pytest.approx(float(is_tissue), abs=0.05)
    assert ink.mean() < 0.01


@needs_shared
def test_real_tiles_pass_the_focus_check_until_they_are_blurred():
    tiles, least = real_tiles("tcga/TCGA-A[6A]-*/*"), Tiling().min_sharpness
    assert np.mean([sharpness(tile, 256) >= least for tile in tiles]) > 0.99
    blurred = [cv2.GaussianBlur(tile, (0, 0), 3) for tile in tiles]
    assert np.mean([sharpness(tile, 256) >= least for tile in blurred]) < 0.02
