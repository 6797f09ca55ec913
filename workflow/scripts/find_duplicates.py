from pathlib import Path

from msiscreen.pipeline.copies import find_duplicates
from msiscreen.pipeline.job import job, paths

with job(snakemake):
    find_duplicates(
        snakemake.params.spec["kinds"],
        paths(snakemake.input.indexes),
        paths(snakemake.input.patients),
        Path(snakemake.output[0]),
    )
