from pathlib import Path

from msiscreen.pipeline.job import job
from msiscreen.report.results import TargetResults

with job(snakemake):
    out = Path(snakemake.output[0])
    primary = TargetResults(out.parent, snakemake.params.spec["models"], None).primary
    out.write_text(f"{primary}\n", encoding="utf-8")
