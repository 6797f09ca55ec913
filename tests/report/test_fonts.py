"""The Latin part of the font changes no figure."""

import matplotlib as mpl
import numpy as np
import pytest
from PIL import Image

from msiscreen.report.style import figure


@pytest.mark.parametrize("weight", ["normal", "bold"])
@pytest.mark.parametrize("text", ["AVERAGE fit, 1 − spécificité ≥ 0.95…", "Жы"])
def test_text_looks_as_in_the_whole_font(tmp_path, text, weight):
    pictures = []
    for whole in (False, True):
        with figure(3, 0.4, [path := tmp_path / f"{whole}.png"]) as drawing:
            family = "DejaVu Sans" if whole else mpl.rcParams["font.family"]
            drawing.add_subplot(xticks=[], yticks=[], frame_on=False).text(
                0, 0.4, text, family=family, weight=weight
            )
        pictures.append(np.asarray(Image.open(path)))
    assert pictures[0].min() == 0
    np.testing.assert_array_equal(*pictures)
