from pathlib import Path

from msiscreen.pipeline.indexing import index_source
from msiscreen.pipeline.job import job, paths

with job(snakemake):
    index_source(
        snakemake.params.spec,
        paths(snakemake.input),
        snakemake.params.filtered.value,
        Path(snakemake.output[0]),
    )
