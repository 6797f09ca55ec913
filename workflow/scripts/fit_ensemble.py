from pathlib import Path

from msiscreen.pipeline.ensembling import EnsembleJob
from msiscreen.pipeline.job import job, paths

with job(snakemake):
    EnsembleJob(
        snakemake.params.spec,
        snakemake.wildcards.ensemble,
        Path(snakemake.input.patients),
        paths(snakemake.input.members),
        paths(snakemake.input.passed),
    ).fit(Path(snakemake.output[0]))
