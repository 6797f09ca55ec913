from pathlib import Path

from msiscreen.pipeline.job import job, paths
from msiscreen.report.flow import chart_flow

with job(snakemake):
    chart_flow(
        snakemake.params.spec["sources"],
        Path(snakemake.input.cohort),
        Path(snakemake.input.patients),
        paths(snakemake.input.rows),
        paths(snakemake.input.files),
        Path(snakemake.output.table),
        paths(snakemake.output.figures),
    )
