from pathlib import Path

from msiscreen.pipeline.job import job
from msiscreen.pipeline.reruns import reassign_patients

with job(snakemake):
    kind, number = snakemake.wildcards.rerun, int(snakemake.wildcards.number)
    reassign_patients(
        Path(snakemake.input[0]),
        kind,
        number,
        snakemake.params.spec["seed"],
        Path(snakemake.output[0]),
    )
