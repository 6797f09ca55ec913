from pathlib import Path

from msiscreen.pipeline.attending import score_mil
from msiscreen.pipeline.job import job, paths

with job(snakemake):
    score_mil(
        snakemake.wildcards.mil,
        Path(snakemake.input.patients),
        Path(snakemake.input.files),
        paths(snakemake.input.embeddings),
        Path(snakemake.input.fits),
        {name: Path(path) for name, path in snakemake.output.items()},
    )
