from pathlib import Path

from msiscreen.pipeline.embedding import pool_embeddings
from msiscreen.pipeline.job import job, paths

with job(snakemake):
    pool_embeddings(
        Path(snakemake.input.files), paths(snakemake.input.shards), Path(snakemake.output[0])
    )
