from pathlib import Path

from msiscreen.pipeline.indexing import list_problems
from msiscreen.pipeline.job import job, paths

with job(snakemake):
    list_problems(paths(snakemake.input), Path(snakemake.output[0]))
