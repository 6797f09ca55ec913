from functools import partial
from pathlib import Path

from msiscreen.pipeline.ensembling import EnsembleJob
from msiscreen.pipeline.job import job, paths

with job(snakemake):
    given, fits = snakemake.input, Path(snakemake.input.fits)
    over = partial(
        EnsembleJob,
        snakemake.params.spec,
        snakemake.wildcards.ensemble,
        Path(given.patients),
        passed=paths(given.passed),
    )
    over(paths(given.members)).score(fits, Path(snakemake.output[0]))
    over(paths(given.apparent)).score_apparent(fits, Path(snakemake.output.apparent))
