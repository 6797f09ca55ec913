"""What a page is made of. All text is plain, and the template escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

# Text, or text with a line of small print under it.
Cell = str | tuple[str, str]


@dataclass
class Text:
    """`style` is a class of the page: `note`, `heading`, `fact` or a level of finding."""

    text: str
    style: str = ""


@dataclass
class Grid:
    """A table. A row of one cell is a heading, and the row that starts with `strong` stands out."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    strong: str | None = None


@dataclass
class Picture:
    """Where the page is too large for all, those with the lowest `rank` are kept."""

    path: Path
    caption: str
    rank: int = 0
    data: str = ""
    width: int = 0


@dataclass
class Fragment:
    """HTML that its maker has escaped."""

    html: str


@dataclass
class Folded:
    """Detail that opens on a click, and in print."""

    title: str
    blocks: "list[Block]"


Block = Text | Grid | Picture | Fragment | Folded


def abridged(grid: Grid, most: int = 12) -> list[Block]:
    """A long table as its first rows, with the others folded away."""
    if len(grid.rows) <= most:
        return [grid]
    rest = Grid(grid.header, grid.rows[most:], strong=grid.strong)
    return [replace(grid, rows=grid.rows[:most]), Folded(f"{len(rest.rows)} more rows", [rest])]


@dataclass
class Chapter:
    """Its sections by title. One with no blocks is left out."""

    title: str
    sections: dict[str, list[Block]] = field(default_factory=dict)
