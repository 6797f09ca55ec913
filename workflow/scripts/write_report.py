from pathlib import Path

from msiscreen.pipeline.job import job, paths
from msiscreen.report.writing import write_report

with job(snakemake):
    write_report(
        snakemake.params.spec,
        paths(snakemake.input.tables),
        paths(snakemake.input.explanations),
        Path(snakemake.output.page),
        Path(snakemake.output.methods),
        paths(snakemake.output.checklists),
        Path(snakemake.output.workbook),
    )
