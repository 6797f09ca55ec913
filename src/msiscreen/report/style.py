"""The one style of all figures, and how they are saved."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from msiscreen.report.fonts import families
from msiscreen.study.outputs import replacing

# Okabe and Ito's colours, which colour-blind readers can tell apart. Black is the primary model.
COLOURS = ["#000000", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
STYLE = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "pdf.fonttype": 42,
    "text.parse_math": False,
}
# A fallback font has no bold, which is no news for the user.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


@contextmanager
def figure(width: float, height: float, paths: Sequence[Path]) -> Iterator[Figure]:
    """A figure, in inches, that is saved to each path when the block ends."""
    fonts = {"font.family": families()}
    with mpl.rc_context(STYLE | fonts), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        drawing = Figure((width, height), layout="constrained")
        yield drawing
        if engine := drawing.get_layout_engine():
            # Once, and not again for each format.
            engine.execute(drawing)
            drawing.set_layout_engine(None)
        for path in paths:
            with replacing(path) as partial:
                undated = {"CreationDate": None} if path.suffix == ".pdf" else None
                drawing.savefig(partial, dpi=300, metadata=undated)
