from pathlib import Path

from msiscreen.pipeline.job import job, paths
from msiscreen.pipeline.preparing import prepare_shard

with job(snakemake):
    prepare_shard(
        snakemake.params.spec,
        snakemake.params.items_of.value,
        Path(snakemake.output[0]),
        paths(snakemake.input),
    )
