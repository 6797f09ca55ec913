"""Feature files in the layouts that STAMP, TRIDENT and CLAM write."""

import h5py
import numpy as np
import pandas as pd
import pytest

from msiscreen.features.reading import prepare_features
from msiscreen.features.stamp import write_stamp
from msiscreen.study.bags import read_coords, read_items, read_notes
from msiscreen.study.embeddings import embedded_bags
from msiscreen.study.errors import StudyError

VECTORS = np.random.default_rng(0).standard_normal((6, 8)).astype(np.float16)
COORDS = 512 * np.array([[0, 0], [1, 0], [2, 0], [0, 1], [1, 1], [5, 1]])


def written(path, attributes=(), **datasets):
    with h5py.File(path, "w") as file:
        file.update(datasets)
        for (place, name), value in dict(attributes).items():
            file[place].attrs[name] = value
    return path


def prepared(path):
    (record,) = prepare_features([{"file": path}], {}, path.parent)
    return record, path.parent / "0.h5"


@pytest.mark.parametrize(
    ("name", "types", "attributes"),
    [
        ("feats", ("f2", "f4"), {("/", "tile_size_um"): 512.0, ("/", "unit"): "um"}),
        ("features", ("f4", "i8"), {("coords", "patch_size_level0"): 512}),
        ("features", ("f4", "i4"), {}),
    ],
    ids=["STAMP", "TRIDENT", "CLAM"],
)
def test_each_tools_file_gives_the_same_bag(tmp_path, name, types, attributes):
    datasets = {name: VECTORS.astype(types[0]), "coords": COORDS.astype(types[1])}
    record, bag = prepared(written(tmp_path / "slide.h5", attributes, **datasets))
    assert (record["images"], record["width"], read_notes(bag)["side"]) == (6, 8, 512)
    np.testing.assert_array_equal(read_items(bag), VECTORS)
    np.testing.assert_array_equal(read_coords(bag), COORDS)


def test_one_vector_for_a_whole_slide_is_a_bag_of_one(tmp_path):
    _, bag = prepared(written(tmp_path / "slide.h5", features=VECTORS[0], coords=COORDS))
    assert (read_items(bag).shape, read_coords(bag)) == ((1, 8), None)


@pytest.mark.parametrize(
    ("datasets", "words"),
    [
        ({"coords": COORDS}, "no dataset named feats"),
        ({"feats": np.zeros((0, 8))}, "no table of numbers"),
        ({"feats": np.full((2, 8), np.nan)}, "not numbers"),
        ({"feats": h5py.ExternalLink("other.h5", "feats")}, "no dataset named feats"),
    ],
)
def test_a_file_without_usable_features_is_a_problem(tmp_path, datasets, words):
    written(tmp_path / "other.h5", feats=VECTORS)
    record, bag = prepared(written(tmp_path / "slide.h5", **datasets))
    assert words in record["problem"]
    assert not bag.exists()


@pytest.mark.parametrize("keep", [0, 100, -20])
def test_a_file_cut_short_is_a_problem(tmp_path, keep):
    path = written(tmp_path / "slide.h5", feats=VECTORS)
    path.write_bytes(path.read_bytes()[:keep])
    assert "damaged or cut short" in prepared(path)[0]["problem"]


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with h5py.File(tmp_path / "slide.h5", "w") as file:
        file.create_dataset("feats", (10**8, 768), "f4", chunks=True)
    assert "over 2,000,000,000 values" in prepared(tmp_path / "slide.h5")[0]["problem"]


@pytest.mark.parametrize("differing", [{"width": ["8", "9"]}, {"extractor": ["uni", "virchow"]}])
def test_files_of_two_encoders_are_never_mixed(differing):
    index = pd.DataFrame({"patient": ["A", "B"], "file": ["a.h5", "b.h5"], **differing})
    with pytest.raises(StudyError, match=r"a.h5 \(patient A\) has .* b.h5 \(patient B\)"):
        embedded_bags(index.assign(dropped="", problem=""), [])


def test_an_export_has_what_stamp_reads_and_reads_back(tmp_path):
    write_stamp(tmp_path / "out.h5", VECTORS.astype("f"), COORDS / 2, 256.0, 224, "uni-0123abcd")
    with h5py.File(tmp_path / "out.h5") as file:
        assert (file["feats"].dtype, file["coords"].dtype) == (np.float16, np.float32)
        assert [file.attrs[key] for key in ("unit", "tile_size_um", "tile_size_px")] == [
            "um",
            256,
            224,
        ]
    record, bag = prepared(tmp_path / "out.h5")
    assert record["extractor"] == "uni"
    np.testing.assert_array_equal(read_items(bag), VECTORS)
    np.testing.assert_array_equal(read_coords(bag), COORDS / 2)
