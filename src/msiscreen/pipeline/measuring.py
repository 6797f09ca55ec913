"""The job that gathers each patient's radiomics into a source's rows."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from msiscreen.pipeline.preparing import read_records
from msiscreen.pipeline.rows import write_rows
from msiscreen.radiomics.feature_names import column_names


def gather_features(
    spec: Mapping[str, Any], shards: Sequence[Path], parquet: Path, csv: Path, second: Path
) -> None:
    names = column_names(json.loads(spec["parameters"]))
    records = [record for shard in shards for record in read_records(shard)]

    def rows(field: str) -> pd.DataFrame:
        found = {record["patient"]: np.load(record[field]) for record in records if field in record}
        values = np.reshape(list(found.values()), (len(found), len(names)))
        table = pd.DataFrame(values, pd.Index(list(found), dtype=str), names).sort_index()
        return table.where(np.isfinite(table))

    write_rows(rows("row"), parquet, csv)
    write_rows(rows("second_row"), second)
