from pathlib import Path

from msiscreen.pipeline.apparent import gather_apparent
from msiscreen.pipeline.job import job, paths

with job(snakemake):
    gather_apparent(paths(snakemake.input), Path(snakemake.output[0]))
