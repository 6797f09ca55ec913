from pathlib import Path

from msiscreen.pipeline.auditing import audit_models
from msiscreen.pipeline.job import job, paths

with job(snakemake):
    audit_models(
        snakemake.params.spec,
        snakemake.params.table.value.frame(),
        Path(snakemake.input.patients),
        paths(snakemake.input.tables),
        paths(snakemake.input.duplicates),
        {path.stem: path for path in paths(snakemake.output)},
    )
