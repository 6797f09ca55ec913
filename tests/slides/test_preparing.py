import numpy as np

from msiscreen.demo.slides import write_slide
from msiscreen.pipeline.settings import resolve_settings
from msiscreen.slides.heatmaps import draw_heatmap
from msiscreen.slides.preparing import prepare_slides
from msiscreen.study.config.histology import SlidesSource


def test_a_slide_that_the_sample_misses_or_that_is_damaged_has_no_bag(tmp_path):
    items = [{"file": tmp_path / f"{name}.tiff"} for name in "abc"]
    for item in items[:2]:
        write_slide(item["file"], 0, np.random.default_rng(0), tiles_across=3)
    items[2]["file"].write_text("no slide")
    source = SlidesSource(kind="slides", files="{patient}", size=32, max_tiles=1, keep="all")
    *whole, damaged = prepare_slides(items, resolve_settings("he", source), tmp_path)
    assert sorted(("bag" in record, "dropped" in record) for record in whole) == [
        (False, True),
        (True, False),
    ]
    assert set(damaged) == {"problem", "remedy"}


def test_a_heat_map_colours_each_tile_where_it_lies():
    slide = np.full((50, 100, 3), 200, np.uint8)
    notes = {"width": 6000, "height": 3000, "side": 500}
    picture = draw_heatmap(slide, notes, np.array([[1000, 0], [4000, 2000]]), np.array([0, 1]), "")
    low, high, bare = picture[25, 125].astype(int), picture[225, 425].astype(int), picture[225, 125]
    assert low[2] > low[1] + 40, "purple"
    assert high[1] > high[2] + 100, "yellow"
    assert bare.tolist() == [200] * 3
