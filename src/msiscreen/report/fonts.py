"""The fonts of figures: the first that has a letter draws it."""

from functools import cache
from pathlib import Path

import matplotlib as mpl
from matplotlib.font_manager import FontEntry, fontManager

from msiscreen.study.outputs import replacing

LATIN = "DejaVu Sans Latin"
LETTERS = "".join(map(chr, [*range(0x20, 0x7F), *range(0xA0, 0x100)])) + "–—…−≤≥λ"
# The first comes with Matplotlib. The others, where installed, add the scripts that it lacks.
OTHERS = (
    *("DejaVu Sans", "Noto Sans CJK JP", "Noto Sans CJK SC", "Droid Sans Fallback"),
    *("WenQuanYi Zen Hei", "Arial Unicode MS", "Noto Sans Devanagari", "Noto Sans Thai"),
)


@cache
def families() -> list[str]:
    """Each PDF cuts its letters from the font, which is far quicker with DejaVu's Latin part."""
    for name, weight in (("DejaVuSans", 400), ("DejaVuSans-Bold", 700)):
        fontManager.ttflist.append(
            FontEntry(fname=str(_latin_part(name)), name=LATIN, weight=weight, size="scalable")
        )
    installed = set(fontManager.get_font_names())
    return [LATIN, *(name for name in OTHERS if name in installed)]


def _latin_part(name: str) -> Path:
    path = Path(mpl.get_cachedir(), f"msiscreen-{mpl.__version__}-{len(LETTERS)}-{name}.ttf")
    if not path.exists():
        from fontTools import subset

        options = subset.Options(glyph_names=True, notdef_outline=True, legacy_kern=True)
        options.drop_tables += ["FFTM", "MATH"]
        whole = Path(mpl.get_data_path(), "fonts", "ttf", f"{name}.ttf")
        with subset.load_font(whole, options) as font, replacing(path) as partial:
            cutter = subset.Subsetter(options)
            cutter.populate(text=LETTERS)
            cutter.subset(font)
            font.save(partial)
    return path
