"""The job that explains a learner or a stack."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from msiscreen.ensembles.joining import member_table, patients_of
from msiscreen.explain.rows import RowExplanations
from msiscreen.explain.variables import Reading
from msiscreen.pipeline import importing
from msiscreen.pipeline.explaining import ExplanationJob
from msiscreen.pipeline.learning import with_site
from msiscreen.pipeline.rows import read_rows
from msiscreen.study.config.models import Ensemble
from msiscreen.study.fits import FINAL, load_fit
from msiscreen.study.folds import read_predictions
from msiscreen.tabular.storage import restored


def explain_rows(
    job: ExplanationJob,
    rows: Sequence[Path],
    members: Sequence[Path],
    imported: Sequence[Path] = (),
) -> None:
    """A stack has its `members'` scores, and the folders of the `imported` ones' fits."""
    model = restored(load_fit(job.fits[FINAL]))
    if members:
        risks = member_table(pd.concat(map(read_predictions, members)), job.patients.index)
        passed = read_rows(rows, how="outer")
        having = patients_of(risks, passed, Ensemble(method="stack", of=model.facts["members"]))
        maps = {
            folder.name: {**load_fit(folder / f"{FINAL}.fit").facts, "margin": importing.MARGIN}
            for folder in imported
        }
        reading = Reading.of_stack(model, risks.loc[having], passed, maps)
    else:
        table = with_site(read_rows(rows), job.patients, model.facts["model"]["combat"])
        reading = Reading(model, table)
    # The number of threads changes the last bits of a sum.
    with threadpool_limits(1):
        RowExplanations(
            reading, job.facts, job.patients, job.settings, job.seed, job.exhibits
        ).add_all()
    job.exhibits.save(job.out["manifest"])
