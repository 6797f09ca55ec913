"""Where the embeddings of a bag lie, and how they become a learner's rows."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from msiscreen.study.bags import read_batches
from msiscreen.study.errors import StudyError
from msiscreen.study.index import Bags, bags_by_patient, usable


def locator(shards: Sequence[Path]) -> Callable[[Path], Path]:
    """From a bag to its embeddings, which have its name, in the shard of the same number."""
    folders = {shard.name: shard for shard in shards}
    return lambda bag: folders[bag.parent.name] / bag.name


def embedded_bags(index: pd.DataFrame, shards: Sequence[Path]) -> dict[str, Bags]:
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
    embeddings = locator(shards)
    return {
        patient: tuple((embeddings(bag), count) for bag, count in own)
        for patient, own in bags_by_patient(index).items()
    }


def mean_embedding(bags: Sequence[tuple[Path, int]]) -> NDArray[np.float64]:
    sums = [part.sum(axis=0, dtype=float) for bag, _ in bags for part in read_batches(bag, 1024)]
    return np.asarray(np.sum(sums, axis=0) / sum(count for _, count in bags))


def embedding_rows(vectors: ArrayLike, patients: Any = None) -> pd.DataFrame:
    """Stored fits and bundles know the columns by these names."""
    return pd.DataFrame(np.asarray(vectors), patients).add_prefix("embedding_")
