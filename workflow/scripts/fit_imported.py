from pathlib import Path

from msiscreen.pipeline.importing import fit_imported
from msiscreen.pipeline.job import job

with job(snakemake):
    scores = snakemake.params.table.value.frame()["score"]
    fit_imported(scores, Path(snakemake.input[0]), Path(snakemake.output[0]))
