from pathlib import Path

from msiscreen.pipeline.finetuning import fit_network
from msiscreen.pipeline.job import job, paths

with job(snakemake):
    fit_network(
        snakemake.params.spec,
        snakemake.wildcards.fold,
        Path(snakemake.input.patients),
        Path(snakemake.input.files),
        Path(snakemake.input.weights),
        snakemake.params.groups.value.frame(),
        paths(snakemake.input.passed),
        Path(snakemake.output[0]),
    )
