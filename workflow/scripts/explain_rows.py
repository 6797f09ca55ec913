from pathlib import Path

from msiscreen.pipeline.explaining import ExplanationJob
from msiscreen.pipeline.explaining_rows import explain_rows
from msiscreen.pipeline.job import job, paths

with job(snakemake):
    given, spec = snakemake.input, snakemake.params.spec
    own = ExplanationJob(
        spec, Path(given.patients), Path(given.key), paths(given.fits), snakemake.output
    )
    explain_rows(own, paths(given.rows), paths(given.members), paths(given.imported))
