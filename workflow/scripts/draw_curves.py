from pathlib import Path

from msiscreen.pipeline.job import job, paths
from msiscreen.report.curves import draw_curves

with job(snakemake):
    draw_curves(
        Path(snakemake.input.predictions),
        Path(snakemake.input.comparison),
        snakemake.params.spec["primary"],
        paths(snakemake.output.roc),
        paths(snakemake.output.precision_recall),
    )
