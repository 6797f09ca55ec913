from pathlib import Path

from msiscreen.pipeline.job import job, paths
from msiscreen.pipeline.rescoring import rescore_images

with job(snakemake):
    given = {name: paths(files) for name, files in snakemake.input.items()}
    rescore_images(
        snakemake.params.spec, snakemake.wildcards.model, given, Path(snakemake.output[0])
    )
