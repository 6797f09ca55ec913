from pathlib import Path

from msiscreen.pipeline.job import job, paths
from msiscreen.pipeline.shares import assign_share

with job(snakemake):
    assign_share(
        snakemake.params.spec,
        int(snakemake.wildcards.number),
        Path(snakemake.input.patients),
        paths(snakemake.input.scores),
        Path(snakemake.output[0]),
    )
