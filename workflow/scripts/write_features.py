from pathlib import Path

from msiscreen.pipeline.job import job
from msiscreen.pipeline.rows import write_rows

with job(snakemake):
    write_rows(
        snakemake.params.table.value.frame(),
        Path(snakemake.output.rows),
        Path(snakemake.output.csv),
    )
