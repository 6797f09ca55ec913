from msiscreen.pipeline.job import job, paths
from msiscreen.pipeline.parallel import run_all
from msiscreen.report.figures import drawings

with job(snakemake):
    spec = snakemake.params.spec
    tasks = drawings(spec["models"], spec["primary"], paths(snakemake.output))
    run_all(tasks, snakemake.threads, "figures")
