from pathlib import Path

from msiscreen.pipeline.finetuning import score_network
from msiscreen.pipeline.job import job, paths

with job(snakemake):
    score_network(
        snakemake.params.spec,
        snakemake.wildcards.network,
        Path(snakemake.input.patients),
        Path(snakemake.input.files),
        paths(snakemake.input.fits),
        paths(snakemake.input.passed),
        {name: Path(path) for name, path in snakemake.output.items()},
    )
