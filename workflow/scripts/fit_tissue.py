from pathlib import Path

from msiscreen.pipeline.job import job, paths
from msiscreen.pipeline.tissue import fit_tissue

with job(snakemake):
    fit_tissue(
        snakemake.params.spec,
        snakemake.params.files.value,
        paths(snakemake.input),
        Path(snakemake.output[0]),
    )
