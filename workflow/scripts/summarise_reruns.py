from pathlib import Path

from msiscreen.pipeline.job import job, paths
from msiscreen.pipeline.reruns import summarise_reruns

with job(snakemake):
    summarise_reruns(paths(snakemake.input), Path(snakemake.output[0]))
