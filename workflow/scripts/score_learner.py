from pathlib import Path

from msiscreen.pipeline.job import job, paths
from msiscreen.pipeline.learning import score_learner

with job(snakemake):
    score_learner(
        snakemake.wildcards.learner,
        Path(snakemake.input.patients),
        paths(snakemake.input.rows),
        Path(snakemake.input.fits),
        Path(snakemake.output[0]),
        Path(snakemake.output.apparent),
    )
