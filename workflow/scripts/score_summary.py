from msiscreen.pipeline.job import job, paths
from msiscreen.pipeline.summarising import score_summaries

with job(snakemake):
    score_summaries(snakemake.wildcards.summary, *paths(snakemake.input), *paths(snakemake.output))
