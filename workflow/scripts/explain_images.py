from pathlib import Path

from msiscreen.pipeline.explaining import ExplanationJob
from msiscreen.pipeline.explaining_images import explain_encoder, explain_network
from msiscreen.pipeline.job import job, paths

with job(snakemake):
    given, spec = snakemake.input, snakemake.params.spec
    own = ExplanationJob(
        spec, Path(given.patients), Path(given.key), paths(given.fits), snakemake.output
    )
    shared = (own, Path(given.files), Path(given.scores))
    if given.get("weights"):
        explain_encoder(*shared, Path(given.weights), paths(given.embeddings))
    else:
        explain_network(*shared, Path(given.image_scores))
