from msiscreen.pipeline.job import job, paths
from msiscreen.report.fits import describe_fits

with job(snakemake):
    describe_fits(paths(snakemake.input), *paths(snakemake.output))
