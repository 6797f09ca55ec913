from pathlib import Path

from msiscreen.pipeline.attending import fit_mil
from msiscreen.pipeline.job import job, paths

with job(snakemake):
    fit_mil(
        snakemake.params.spec,
        {name: paths(files) for name, files in snakemake.input.items()},
        snakemake.params.groups.value.frame(),
        Path(snakemake.output[0]),
        snakemake.threads,
    )
