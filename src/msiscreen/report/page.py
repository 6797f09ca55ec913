"""Renders chapters as one offline page, within a size that can be sent by e-mail."""

import base64
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence

import jinja2
from PIL import Image

from msiscreen import __version__
from msiscreen.report.blocks import Block, Chapter, Folded, Picture

MOST_BYTES = 19_500_000
# Figures are saved at 300 dpi, stored at 150, and shown at 110 pixels an inch.
SHOWN_SCALE = 110 / 300
WEBP_SIDE = 16_000


def render_page(
    title: str,
    answers: Mapping[str, list[Block]],
    chapters: Sequence[Chapter],
    most_bytes: int = MOST_BYTES,
) -> str:
    """`answers` is by target, in the order of the first chapters."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("msiscreen.report", "forms"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )

    def render() -> str:
        page = templates.get_template("page.html")
        return page.render(title=title, answers=answers, chapters=chapters, version=__version__)

    blocks = [block for chapter in chapters for own in chapter.sections.values() for block in own]
    room = most_bytes - len(render().encode())
    for picture in sorted(_pictures(blocks), key=lambda picture: picture.rank):
        data, width = _encoded(picture)
        if (room := room - len(data) - len(picture.caption.encode()) * 6) < 0:
            break
        picture.data, picture.width = data, width
    return render()


def _pictures(blocks: Iterable[Block]) -> Iterator[Picture]:
    for block in blocks:
        if isinstance(block, Folded):
            yield from _pictures(block.blocks)
        elif isinstance(block, Picture):
            yield block


def _encoded(picture: Picture) -> tuple[str, int]:
    with Image.open(picture.path) as image:
        smaller, factor = io.BytesIO(), max(2, -(-max(image.size) // WEBP_SIDE))
        image.convert("RGB").reduce(factor).save(smaller, "WEBP", quality=82, method=1)
        return base64.b64encode(smaller.getvalue()).decode(), round(image.width * SHOWN_SCALE)
