"""The native engine against the IBSI's reference values, as the docs report them."""

import math

import numpy as np
import pytest
from feature_cases import volume
from ibsi_phantoms import CONFIGURATIONS, verdicts
from scipy.ndimage import map_coordinates
from shared_data import ROOT, needs_shared

pytestmark = needs_shared

LINES = (ROOT / "docs" / "radiomics-ibsi.md").read_text(encoding="utf-8").splitlines()
ROWS = [[cell.strip("` ") for cell in line.split("|")[1:-1]] for line in LINES if line[:3] == "| `"]
TAGS = {row[0]: row[1] for row in ROWS}


@pytest.mark.parametrize("configuration", CONFIGURATIONS)
def test_the_docs_say_which_values_are_met(configuration):
    column = 4 + list(CONFIGURATIONS).index(configuration)
    stated = {row[0]: row[column] == "met" for row in ROWS if row[column] != "–"}
    assert len(stated) >= 39
    assert {name: met for name, (_, _, met) in verdicts(configuration, TAGS).items()} == stated


def test_the_digital_phantom_differs_only_by_the_stated_definitions():
    missed = {k: (ours, ibsi) for k, (ours, ibsi, met) in verdicts("3D", TAGS).items() if not met}
    ours, ibsi = missed.pop("firstorder_Kurtosis")
    assert ours - 3 == pytest.approx(ibsi, abs=5e-4)
    for name, (ours, ibsi) in missed.items():
        assert name.endswith("AxisLength")
        assert ours * math.sqrt(74 / 73) == pytest.approx(ibsi, abs=5e-3)


@pytest.mark.parametrize(("configuration", "spacing"), [("B", (2, 2, 3)), ("D", (2, 2, 2))])
def test_resampling_in_the_ibsi_way_meets_all_but_kurtosis(configuration, spacing):
    def resample(image, mask):
        steps = np.divide(spacing, image.spacing)[::-1]
        shape = image.voxels.shape
        lines = [
            (old - 1) / 2 + step * (np.arange(new) - (new - 1) / 2)
            for old, new, step in zip(shape, np.ceil(shape / steps), steps, strict=True)
        ]
        points = np.meshgrid(*lines, indexing="ij")
        values, share = (
            map_coordinates(v.voxels, points, float, order=1, mode="nearest") for v in (image, mask)
        )
        inside = share.round(6) >= 0.5  # a third of the slices lie exactly midway
        return volume(values.round(), spacing), volume(inside.astype(np.uint8), spacing)

    found = verdicts(configuration, TAGS, resample)
    assert [name for name, (_, _, met) in found.items() if not met] == ["firstorder_Kurtosis"]
