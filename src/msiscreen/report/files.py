"""The page's section on the raw files. It names none, unless the config asks."""

from collections.abc import Iterator
from pathlib import Path

from msiscreen.report.blocks import Block, Folded, Grid, Picture, Text
from msiscreen.study.config.file_sources import FileSource
from msiscreen.study.config.histology import SlidesSource
from msiscreen.study.config.study import Config
from msiscreen.study.index import read_index, usable
from msiscreen.study.outputs import read_csv

MOST_NAMED = 500


def files(results: Path, config: Config) -> Iterator[Block]:
    rows = [
        [name, *_counts(results / "sources" / f"{name}.csv")]
        for name, source in config.sources.items()
        if isinstance(source, FileSource)
    ]
    if not rows:
        return
    note = "problems.csv names each unusable file with its remedy."
    yield Grid(["Source", "Files", "Used", "Dropped", "Unusable"], rows, note)
    for name, title in (("problems", "Unusable files"), ("duplicates", "Repeated images")):
        if config.report.identifiers and len(table := read_csv(results / f"{name}.csv")):
            grid = Grid(list(table.columns), table.head(MOST_NAMED).to_numpy().tolist())
            yield Folded(f"{title} ({len(table):,})", [grid])
    for name, source in config.sources.items():
        if isinstance(source, SlidesSource) and not source.is_classified:
            drawn = ", or from the outlines where a slide has some" * bool(source.outlines)
            yield Text(
                f"{name}: no classifier picked tumour, so tiles come from all tissue{drawn}."
            )
    if config.tissue:
        yield Picture(
            results / "tissue" / "confusion.png",
            "The tissue classifier. Class folders name no patients, so tiles of one slide may lie "
            "on both sides of its split.",
        )


def _counts(path: Path) -> list[str]:
    index = read_index(path)
    reasons = index.loc[index["dropped"] != "", "dropped"].value_counts()
    dropped = ", ".join(f"{count:,} {reason}" for reason, count in reasons.items()) or "0"
    return [
        f"{len(index):,}",
        f"{len(usable(index)):,}",
        dropped,
        f"{sum(index['problem'] != ''):,}",
    ]
