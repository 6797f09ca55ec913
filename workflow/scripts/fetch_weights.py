from pathlib import Path

from msiscreen.pipeline.embedding import fetch_weights
from msiscreen.pipeline.job import job

with job(snakemake):
    fetch_weights(snakemake.params.spec, Path(snakemake.output[0]))
