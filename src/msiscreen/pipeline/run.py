"""One invocation of Snakemake: who works out the plan, when it may be written, and how it ends."""

import atexit
import sys
from contextlib import chdir
from pathlib import Path
from typing import IO, Any

from snakemake.io import IOFile

from msiscreen.pipeline.changes import Snapshot
from msiscreen.pipeline.closing import COMPLETE, JobState, close_run
from msiscreen.pipeline.job import reporting_mistakes
from msiscreen.pipeline.locks import lock_study
from msiscreen.pipeline.plan import Plan, make_plan
from msiscreen.pipeline.pruning import Claim
from msiscreen.pipeline.receipts import RESULTS, TALLIES, read_receipts
from msiscreen.pipeline.survey import Survey, survey_study
from msiscreen.pipeline.tidying import inspect_results, keep, unclaimed
from msiscreen.study.cache import STATE
from msiscreen.study.config.file import DEFAULT_CONFIG, read_config
from msiscreen.study.errors import StudyError, some
from msiscreen.study.outputs import discard, replacing

PLAN = STATE / "plan.json"


class Run:
    """The main process reads the study. A spawned job reads the plan, which cannot have moved."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self._unwritten: Survey | None = None
        self._is_whole = False
        if not workflow.is_main_process:
            self.plan = Plan.model_validate_json(PLAN.read_bytes())
            return
        given = workflow.config_settings
        with reporting_mistakes():
            if len(given.configfiles) > 1:
                raise StudyError("--configfile: give one file. Configs are never merged.")
            self._configfile = Path(given.configfiles[0] if given.configfiles else DEFAULT_CONFIG)
            self._unwritten = survey_study(read_config(self._configfile, given.config))
            self.plan = make_plan(self._unwritten)

    def begin(self, wildcards: Any = None) -> list[str]:
        """Take the lock, and write the splits and the plan, unless nothing is to be run.

        Snakemake knows its executor only once it builds the jobs, and skips its hooks in a module
        and when there is nothing to do. So this is an input function, with no files, of the rules
        that all others depend on.
        """
        workflow, survey = self._workflow, self._unwritten
        if survey is None or workflow.executor_plugin is None:
            return []
        self._unwritten = None
        with reporting_mistakes():
            if workflow.dryrun:
                self._force_unsound()
            else:
                self._open(survey)
        return []

    def begin_whole(self, wildcards: Any) -> list[str]:
        """As `begin`, for the rule that asks for all results."""
        self._is_whole = True
        return self.begin()

    def _open(self, survey: Survey) -> None:
        lock = lock_study()
        discard(COMPLETE)
        discard(TALLIES)
        for split in survey.splits.values():
            split.save()
        with replacing(PLAN) as partial:
            partial.write_text(self.plan.model_dump_json(), encoding="utf-8")
        claim = Claim.of(self._configfile, dict(self._workflow.config_settings.config))
        snapshot = Snapshot.of(self.plan, claim.snapshot)
        notes = [
            *survey.notes,
            *(
                f"{lost} Is a disk not mounted? Their work is kept."
                for lost in snapshot.unmounted()
            ),
        ]
        if kept := [keep(path) for path in self._force_unsound()]:
            notes.append(f"Files added or edited among generated ones were moved to {some(kept)}.")
        for note in notes:
            print(f"Note: {note}", file=sys.stderr)
        atexit.register(self._close, Path.cwd(), lock, claim, snapshot)

    def _force_unsound(self) -> list[str]:
        """Have results made again that Snakemake would wrongly trust. Gives people's files."""
        workflow, receipts = self._workflow, read_receipts()
        found = inspect_results(receipts)
        # Without its record of an output's params, Snakemake would never see them change.
        unrecorded = [
            path
            for path in [*receipts, *map(str, unclaimed(receipts))]
            if workflow.persistence.metadata(IOFile(path)) is None
        ]
        workflow.dag.forcefiles.update(found.unsound, unrecorded)
        return found.foreign

    def _close(self, folder: Path, lock: IO[bytes], claim: Claim, snapshot: Snapshot) -> None:
        workflow, dag, asked = self._workflow, self._workflow.dag, self._workflow.dag_settings
        # There is no scheduler if the jobs could not be worked out.
        if workflow.scheduler is None or workflow.touch:
            return
        jobs = [
            JobState(
                outputs=list(map(str, job.output)),
                logs=list(map(str, job.log)),
                was_due=dag.needrun(job) or dag.finished(job),
                is_done=dag.finished(job) or not dag.needrun(job),
                is_ours="spec" in dict(job.rule.params.items()),
            )
            for job in dag.jobs
            if job.output
        ]
        # A checkpoint leaves the DAG once it has been consulted, but its output is still wanted.
        consulted = set(map(str, workflow.checkpoints.created_output))
        consulted.difference_update(*(job.outputs for job in jobs))
        jobs += [JobState([output], [], was_due=False, is_done=True) for output in consulted]
        limits = [asked.until, asked.omit_from, asked.allowed_rules, asked.batch]
        limits.append(workflow.remote_execution_settings.immediate_submit)
        # Until the last rule has run, a checkpoint may have more jobs to add.
        is_whole = self._is_whole and not any(limits) and not list(dag.needrun_jobs())
        with lock, chdir(folder):
            try:
                for line in close_run(jobs, is_whole, claim, snapshot):
                    print(line, file=sys.stderr)
            except OSError as error:
                print(f"Note: the study could not be tidied: {error}", file=sys.stderr)
            if COMPLETE.exists():
                print(f"The report is {folder / RESULTS / 'report.html'}")
