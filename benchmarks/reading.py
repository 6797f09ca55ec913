"""CPU seconds to read a synthetic study, at two sizes, to show that time grows with the data.

python benchmarks/reading.py [--patients 20000] [--rows 100000]
"""

import argparse
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd

from msiscreen.study.cohort import read_cohort
from msiscreen.study.config.file import parse_config
from msiscreen.study.errors import Mistakes
from msiscreen.study.files import find_files
from msiscreen.study.splits import lock_split
from msiscreen.study.spreadsheet import read_table

FILES_EACH = 6
CONFIG = {
    "patients": "patients.csv",
    "targets": {"msi": {"column": "msi", "positive": "MSI-H", "negative": "MSS"}},
    "sources": {
        "clinical": {"kind": "table", "columns": ["age", "sex", "side", "stage", "cea"]},
        "folders": {"kind": "tiles", "files": "tiles/{patient}/*"},
        "names": {"kind": "tiles", "files": "tiles/*/{patient}_*.jpg"},
        "manifest": {"kind": "tiles", "manifest": "manifest.csv"},
    },
    "models": {"logistic": {"source": "clinical"}},
}


def write_patients(count):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "patient": [f"P{number}" for number in range(count)],
            "age": random.integers(30, 90, count),
            "sex": random.choice(["female", "male"], count),
            "side": random.choice(["côlon droit", "côlon gauche", "rectum"], count),
            "stage": random.choice(["I", "II", "III", "IV", ""], count),
            "cea": random.lognormal(1, 1, count).round(6),
            "msi": random.choice(["MSI-H", "MSS"], count, p=[0.15, 0.85]),
        }
    )
    table.to_csv("patients.csv", index=False)
    return list(table["patient"])


def write_files(patients):
    rows = [(id_, f"tiles/{id_}/{id_}_{at}.jpg") for id_ in patients for at in range(FILES_EACH)]
    for _, file in rows:
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        Path(file).touch()
    pd.DataFrame(rows, columns=["patient", "file"]).to_csv("manifest.csv", index=False)


def measure(rows, patients):
    config, seconds = parse_config(CONFIG), {}

    def timed(name, call, *arguments):
        start = time.process_time()
        result = call(*arguments)
        seconds[name] = time.process_time() - start
        return result

    write_patients(rows)
    timed("pandas.read_csv, for scale", pd.read_csv, "patients.csv")
    timed("read_table", read_table, "patients.csv", ["patient", "msi"])
    labels = timed("read_cohort", read_cohort, config, Mistakes()).development("msi")
    timed("lock_split, drawing", lock_split, Path("splits/msi.csv"), labels, config.split).save()
    timed("lock_split, reading", lock_split, Path("splits/msi.csv"), labels, config.split)
    write_files(ids := write_patients(patients))
    for name in ("folders", "names", "manifest"):
        timed(f"find_files, {name}", find_files, name, config.sources[name], ids, "patient")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=100_000, help="of the table")
    parser.add_argument("--patients", type=int, default=20_000, help="with six files each")
    options = parser.parse_args()
    results = {}
    for name, part in (("a tenth", 10), ("whole", 1)):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            results[name] = measure(options.rows // part, options.patients // part)
    print(pd.DataFrame(results).round(2))


if __name__ == "__main__":
    main()
