from pathlib import Path

from msiscreen.bundle.packing import pack_bundle
from msiscreen.pipeline.job import job

with job(snakemake):
    pack_bundle(snakemake.params.spec, Path(snakemake.output[0]))
