"""Jobs that fetch a network's weights, embed each bag once, and pool embeddings to rows."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from msiscreen.pipeline.preparing import read_records
from msiscreen.pipeline.rows import write_rows
from msiscreen.study.cache import Cache, digest, file_digest
from msiscreen.study.embeddings import embedded_bags, embedding_rows, mean_embedding
from msiscreen.study.fits import cached_fit, load_fit
from msiscreen.study.index import read_index
from msiscreen.study.outputs import link
from msiscreen.study.progress import Progress


def fetch_weights(spec: Mapping[str, Any], out: Path) -> None:
    settings = spec["settings"]
    file = Path(settings["weights"]) if settings["weights"] else None

    def fetch() -> Any:
        from msiscreen.networks import backbones

        return backbones.fetch(**{**settings, "weights": file})

    cached_fit(
        digest({**settings, "weights": file and file_digest(file)}, spec["code"]), fetch, out
    )


def embed_shard(spec: Mapping[str, Any], weights: Path, shard: Path, folder: Path) -> None:
    @cache
    def runner() -> Any:
        from msiscreen.networks.inference import Runner

        return Runner.load(load_fit(weights), spec["precision"], headless=True)

    def embed(bag: Path, target: Path) -> None:
        runner().embed(bag, target / "embeddings.h5")

    folder.mkdir(parents=True, exist_ok=True)
    bags = sorted({Path(record["bag"]) for record in read_records(shard) if "bag" in record})
    encoder, progress = file_digest(weights), Progress("bags", len(bags))
    for bag in bags:
        # A bag's name is the digest of its content.
        entry = Cache().get(digest(spec, encoder, bag.name), partial(embed, bag))
        link(entry.files["embeddings.h5"], folder / bag.name)
        progress.advance()


def pool_embeddings(index: Path, shards: Sequence[Path], out: Path) -> None:
    """Each patient's row is the mean over that patient's images."""
    bags = embedded_bags(read_index(index), shards)
    means = [mean_embedding(own) for own in bags.values()]
    write_rows(embedding_rows(means, pd.Index(list(bags), dtype=str)), out)
