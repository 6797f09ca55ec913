from pathlib import Path

from msiscreen.pipeline.job import job
from msiscreen.pipeline.picturing import name_pictures

with job(snakemake):
    name_pictures(Path(snakemake.input.files), Path(snakemake.output[0]))
