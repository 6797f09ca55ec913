from pathlib import Path

from msiscreen.pipeline.explaining import write_case_key
from msiscreen.pipeline.job import job

with job(snakemake):
    seed = snakemake.params.spec["seed"]
    write_case_key(Path(snakemake.input[0]), seed, Path(snakemake.output[0]))
