import cv2
import numpy as np
from slides.scans import Tiled

from msiscreen.demo.slides import write_slide, write_tissue_classes


def blueness(tiles):
    return (tiles[..., 2].astype(float) - tiles[..., 0]).mean(axis=(1, 2))


def test_the_signal_survives_tiling_in_the_tumour_and_leaves_the_stroma_alone(tmp_path):
    rng = np.random.default_rng(0)
    signals, tumour, stroma = np.linspace(-2, 2, 16), [], []
    for signal in signals:
        write_slide(tmp_path / "a.tif", signal, rng)
        tiled = Tiled(tmp_path, tmp_path / "a.tif", stain="macenko", min_tissue=0.9)
        assert tiled.notes["dropped"]["background"] > 0 == tiled.notes["dropped"]["blur"]
        tiles = tiled.tiles[0][np.argsort(blueness(tiled.tiles[0]))]
        dark = (tiles[..., 0] < 125).mean(axis=(1, 2))
        tumour.append(dark[-4:].mean())
        stroma.append(dark[:2].mean())
    assert np.corrcoef(signals, np.log(tumour))[0, 1] > 0.85
    assert np.ptp(stroma) < 0.15 * np.ptp(tumour)


def test_the_class_folders_look_like_a_slides_two_regions(tmp_path):
    rng = np.random.default_rng(0)
    write_tissue_classes(tmp_path, rng, 64, slides=4)
    tumour, stroma = (
        blueness(np.stack([cv2.imread(str(f), cv2.IMREAD_COLOR_RGB) for f in folder.iterdir()]))
        for folder in (tmp_path / "TUM", tmp_path / "STR")
    )
    assert stroma.max() < tumour.min()
    write_slide(tmp_path / "a.tif", 0.0, rng)
    found = blueness(Tiled(tmp_path, tmp_path / "a.tif", stain="macenko", min_tissue=0.9).tiles[0])
    assert abs(found.max() - tumour.mean()) < 10 > abs(found.min() - stroma.mean())
