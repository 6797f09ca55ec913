from pathlib import Path

from msiscreen.pipeline.evaluating import evaluate_models
from msiscreen.pipeline.job import job, paths

with job(snakemake):
    outputs = {name: Path(path) for name, path in snakemake.output.items()}
    evaluate_models(snakemake.params.spec, paths(snakemake.input), outputs)
