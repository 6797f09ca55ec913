from pathlib import Path

from msiscreen.pipeline.job import job, paths
from msiscreen.pipeline.learning import fit_learner

with job(snakemake):
    fit_learner(
        snakemake.params.spec,
        Path(snakemake.input.patients),
        paths(snakemake.input.rows),
        paths(snakemake.input.second),
        Path(snakemake.output[0]),
        snakemake.threads,
    )
