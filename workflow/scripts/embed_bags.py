from pathlib import Path

from msiscreen.pipeline.embedding import embed_shard
from msiscreen.pipeline.job import job

with job(snakemake):
    embed_shard(
        snakemake.params.spec,
        Path(snakemake.input.weights),
        Path(snakemake.input.bags),
        Path(snakemake.output[0]),
    )
