from msiscreen.pipeline.job import job, paths
from msiscreen.pipeline.measuring import gather_features

with job(snakemake):
    gather_features(snakemake.params.spec, paths(snakemake.input.shards), *paths(snakemake.output))
