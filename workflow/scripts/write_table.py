from pathlib import Path

from msiscreen.pipeline.job import job
from msiscreen.study.outputs import write_csv

with job(snakemake):
    write_csv(
        snakemake.params.table.value.frame().reset_index(), Path(snakemake.output[0]), digits=None
    )
