from pathlib import Path

from msiscreen.pipeline.job import job
from msiscreen.pipeline.picturing import draw_heatmaps

with job(snakemake):
    draw_heatmaps(
        Path(snakemake.input.files), Path(snakemake.input.scores), Path(snakemake.output[0])
    )
