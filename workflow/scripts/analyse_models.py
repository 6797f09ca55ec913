from pathlib import Path

from msiscreen.pipeline.analysing import analyse_models
from msiscreen.pipeline.job import job, paths

with job(snakemake):
    analyse_models(
        snakemake.params.spec,
        snakemake.params.table.value.frame(),
        Path(snakemake.input.patients),
        Path(snakemake.input.apparent),
        paths(snakemake.input.images),
        {path.stem: path for path in paths(snakemake.output)},
    )
