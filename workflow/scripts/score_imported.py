from pathlib import Path

from msiscreen.pipeline.importing import score_imported
from msiscreen.pipeline.job import job

with job(snakemake):
    score_imported(
        snakemake.wildcards.imported,
        snakemake.params.table.value.frame()["score"],
        Path(snakemake.input.patients),
        Path(snakemake.input.fits),
        Path(snakemake.output[0]),
    )
