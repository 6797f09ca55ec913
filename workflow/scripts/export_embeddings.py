from pathlib import Path

from msiscreen.pipeline.exporting import export_embeddings
from msiscreen.pipeline.job import job, paths

with job(snakemake):
    given = snakemake.input
    export_embeddings(
        snakemake.params.spec, Path(given.files), paths(given.shards), Path(snakemake.output[0])
    )
