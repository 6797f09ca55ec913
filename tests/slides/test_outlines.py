import json

import numpy as np
import openslide
import pytest
from matplotlib.path import Path as Shape
from slides.scans import SIDE, Tiled, stained, write_scan

from msiscreen.slides.outlines import draw_outlines


def ring(top, left, bottom, right):
    corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    return (np.array(corners) * SIDE).tolist()


def feature(*rings, name=None, kind="annotation"):
    properties = {"objectType": kind} | ({"classification": {"name": name}} if name else {})
    geometry = {"type": "Polygon", "coordinates": rings}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


@pytest.fixture
def outlined(tmp_path):
    slide = write_scan(tmp_path / "a.tif", stained(4 * SIDE, 5 * SIDE))

    def tile(content, **settings):
        path = tmp_path / "a.geojson"
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return Tiled(tmp_path, slide, outline=path, **settings)

    return tile


def test_tiles_in_a_hole_are_dropped_and_tiles_in_an_overlap_are_kept(outlined):
    areas = [feature(ring(0, 0, 3, 3), ring(1, 1, 2, 2)), feature(ring(2, 2, 3, 5))]
    tiled = outlined({"type": "FeatureCollection", "features": areas})
    assert tiled.cells() == set(np.ndindex(3, 3)) - {(1, 1)} | {(2, 3), (2, 4)}
    assert tiled.notes["dropped"]["outside_outline"] == 10


def test_only_annotations_of_the_wanted_classes_count(outlined):
    areas = [
        feature(ring(0, 0, 1, 1), name="Tumor"),
        feature(ring(0, 1, 1, 2), name="tumour: Positive"),
        feature(ring(1, 0, 2, 1), name="Stroma"),
        feature(ring(2, 0, 3, 1)),
        feature(ring(3, 0, 4, 1), name="Tumor", kind="detection"),
    ]
    assert outlined(areas).cells() == {(0, 0), (0, 1)}
    assert outlined(areas, outline_classes=("Stroma",)).cells() == {(1, 0)}


def test_each_part_of_a_multipolygon_counts_where_it_covers_half_a_tile(outlined):
    parts = [[ring(0, 0, 1, 1.25)], [ring(3, 3.3, 4, 9)]]
    assert outlined({"type": "MultiPolygon", "coordinates": parts}).cells() == {
        (0, 0),
        (3, 3),
        (3, 4),
    }


def test_outlines_count_from_the_corner_of_the_scanned_area(outlined, monkeypatch):
    stated = openslide.OpenSlide.properties.fget
    bounds = {"openslide.bounds-x": str(2 * SIDE), "openslide.bounds-y": str(SIDE)}
    cropped = property(lambda slide: dict(stated(slide)) | bounds)
    monkeypatch.setattr(openslide.OpenSlide, "properties", cropped)
    assert outlined(feature(ring(0, 0, 1, 1))).cells() == {(1, 2)}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("<Annotations/>", "not valid GeoJSON"),
        ({"features": 3}, "not valid GeoJSON"),
        (feature([1, 2, 3]), "not valid GeoJSON"),
        (feature([[0, 0], [None, 1], [5, 5]]), "not valid GeoJSON"),
        ({"type": "Point", "coordinates": [1, 2]}, "no annotation with an area"),
        (feature(ring(0, 0, 1, 1), name="Stroma"), "classes Stroma, and not Tumor"),
        (feature(ring(20, 20, 30, 1e9)), "No tile of tissue lies inside"),
    ],
)
def test_an_outline_that_cannot_be_used_is_a_problem(outlined, content, words):
    assert words in outlined(content).problem.problem


@pytest.mark.parametrize("seed", range(10))
def test_the_mask_agrees_with_a_point_in_polygon_test(seed):
    rng = np.random.default_rng(seed)
    angles = np.sort(rng.uniform(0, 2 * np.pi, 12))
    corners = 800 + np.c_[np.cos(angles), np.sin(angles)] * rng.uniform(500, 900, (12, 1))
    y, x = (np.mgrid[:200, :200] + 0.5) * 8
    truth = Shape(corners).contains_points(np.c_[x.ravel(), y.ravel()]).reshape(200, 200)
    assert (draw_outlines([[corners]], (200, 200), 1 / 8, (0, 0)) != truth).mean() < 0.015
