from pathlib import Path

from msiscreen.pipeline.job import job, paths
from msiscreen.report.tissue import chart_tissue

with job(snakemake):
    chart_tissue(
        Path(snakemake.input[0]), Path(snakemake.output.table), paths(snakemake.output.figures)
    )
