from msiscreen.pipeline.job import job, paths
from msiscreen.report.figures import draw_figures

with job(snakemake):
    spec = snakemake.params.spec
    draw_figures(spec["models"], spec["primary"], paths(snakemake.output))
