from pathlib import Path

from msiscreen.pipeline.job import job, paths
from msiscreen.pipeline.sensitivity import analyse_sensitivity

with job(snakemake):
    analyse_sensitivity(
        snakemake.params.spec,
        {name: paths(files) for name, files in snakemake.input.items()},
        snakemake.params.table.value.frame(),
        {name: Path(path) for name, path in snakemake.output.items()},
    )
