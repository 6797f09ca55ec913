from pathlib import Path

from msiscreen.pipeline.job import job
from msiscreen.report.page import write_report

with job(snakemake):
    write_report(snakemake.params.spec["config"], Path(snakemake.output[0]))
