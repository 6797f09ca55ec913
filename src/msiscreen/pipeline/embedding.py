"""Jobs that fetch a network's weights, embed each bag once, and pool embeddings to rows."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from msiscreen.evaluation.risk import Floats
from msiscreen.pipeline.preparing import read_records
from msiscreen.pipeline.rows import write_rows
from msiscreen.study.bags import read_batches
from msiscreen.study.cache import Cache, digest, file_digest
from msiscreen.study.errors import StudyError
from msiscreen.study.fits import cached_fit, load_fit
from msiscreen.study.index import bags_by_patient, read_index, usable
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


def embedded_bags(
    index: pd.DataFrame, shards: Sequence[Path]
) -> dict[str, tuple[tuple[Path, int], ...]]:
    """As `bags_by_patient`, but with each bag's embeddings, which lie in `shards`."""
    files = usable(index).reindex(columns=["patient", "file", "width", "extractor"], fill_value="")
    for column in ("width", "extractor"):
        kinds = files[files[column] != ""].drop_duplicates(column).to_dict("records")
        if len(kinds) > 1:
            one, other = (
                f"{own['file']} (patient {own['patient']}) has {own[column]}" for own in kinds[:2]
            )
            raise StudyError(
                f"The feature files differ in their {column}: {one}, and {other}. Give the files "
                "of one encoder to a source."
            )
    folders = {shard.name: shard for shard in shards}
    return {
        patient: tuple((folders[bag.parent.name] / bag.name, count) for bag, count in own)
        for patient, own in bags_by_patient(index).items()
    }


def mean_embedding(bags: Sequence[tuple[Path, int]]) -> Floats:
    sums = [part.sum(axis=0, dtype=float) for bag, _ in bags for part in read_batches(bag, 1024)]
    return np.asarray(np.sum(sums, axis=0) / sum(count for _, count in bags))


def embedding_rows(means: Mapping[str, Floats]) -> pd.DataFrame:
    rows = pd.DataFrame(np.array(list(means.values())), index=pd.Index(list(means), dtype=str))
    return rows.add_prefix("embedding_")


def pool_embeddings(index: Path, shards: Sequence[Path], out: Path) -> None:
    """Each patient's row is the mean over that patient's images."""
    bags = embedded_bags(read_index(index), shards)
    write_rows(embedding_rows({id_: mean_embedding(own) for id_, own in bags.items()}), out)
