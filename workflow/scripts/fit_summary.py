from pathlib import Path

from msiscreen.pipeline.job import job
from msiscreen.pipeline.summarising import fit_summaries

with job(snakemake):
    given = snakemake.input
    fit_summaries(
        snakemake.params.spec, Path(given.patients), Path(given.images), Path(snakemake.output[0])
    )
