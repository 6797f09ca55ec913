"""One invocation of Snakemake: who works out the plan, when it may be written, and how it ends."""

import atexit
import sys
from collections.abc import Mapping
from contextlib import chdir
from itertools import cycle, islice
from pathlib import Path
from typing import IO, Any

from snakemake.io import IOFile
from snakemake.settings.types import DeploymentMethod

from msiscreen.pipeline.changes import Snapshot
from msiscreen.pipeline.closing import COMPLETE, JobState, close_run
from msiscreen.pipeline.estimates import MOST_THREADS, Machine
from msiscreen.pipeline.fingerprints import use_environment
from msiscreen.pipeline.gpus import find_gpus
from msiscreen.pipeline.job import label_of, reporting_mistakes
from msiscreen.pipeline.locks import lock_as_job, lock_study
from msiscreen.pipeline.plan import Plan, make_plan
from msiscreen.pipeline.pruning import Claim
from msiscreen.pipeline.receipts import RESULTS, TALLIES, read_receipts
from msiscreen.pipeline.survey import Survey, survey_study
from msiscreen.pipeline.tidying import inspect_results, keep, unclaimed
from msiscreen.study.cache import STATE
from msiscreen.study.config.file import DEFAULT_CONFIG, parse_config, read_config
from msiscreen.study.config.study import Config
from msiscreen.study.errors import StudyError, some
from msiscreen.study.outputs import discard, replacing
from msiscreen.study.shipped import ENVIRONMENT

PLAN, MACHINE = STATE / "plan.json", STATE / "machine.json"


class Run:
    """The main process reads the study. A spawned job reads the plan, which cannot have moved."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._workflow = workflow
        self._unwritten: Survey | None = None
        self._machine: Machine | None = None
        self._is_whole = False
        if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
            use_environment(ENVIRONMENT)
        with reporting_mistakes():
            self._lock = None if workflow.is_main_process else lock_as_job()
            # There is no plan if a workflow that uses this one as a module has asked nothing of it.
            if self._lock and MACHINE.exists():
                self.plan = Plan.model_validate_json(PLAN.read_bytes())
                self._machine = Machine.model_validate_json(MACHINE.read_bytes())
                return
            survey = survey_study(self._read_config(config))
            self.plan = make_plan(survey)
            self._unwritten = survey if workflow.is_main_process else None

    def _read_config(self, config: Mapping[str, Any]) -> Config:
        workflow = self._workflow
        given, modifier = workflow.config_settings, workflow.modifier
        self._configfile, self._overrides = DEFAULT_CONFIG, dict[str, Any]()
        if modifier.is_main_snakefile():
            if len(given.configfiles) > 1:
                raise StudyError("--configfile: give one file. Configs are never merged.")
            self._configfile = Path(given.configfiles[0] if given.configfiles else DEFAULT_CONFIG)
            self._overrides = dict(given.config)
        elif modifier.modify_path(f"{RESULTS}/x", "output") != f"{RESULTS}/x":
            raise StudyError(
                "As a module, msiscreen cannot move its results. Remove `prefix:` or "
                "`replace_prefix:`, and give each study a working directory of its own."
            )
        elif config:
            self._configfile = Path(workflow.main_snakefile)
            return parse_config(config, "the module's config")
        return read_config(self._configfile, self._overrides)

    def machine(self) -> Machine:
        """Worked out when a job first needs it, since only then is the executor known."""
        if self._machine is None:
            workflow = self._workflow
            is_cluster = workflow.nodes is not None and workflow.non_local_exec_or_dryrun
            found = [] if is_cluster else find_gpus()
            stated = workflow.global_resources.get("gpu").value
            gpus = len(found) if stated is None else stated
            if gpus:
                workflow.register_resource("gpu", gpus)
            self._machine = Machine(
                is_cluster=is_cluster,
                cores=workflow.resource_settings.cores or (MOST_THREADS if is_cluster else 1),
                gpus=gpus,
                devices=list(islice(cycle(found), gpus)),
            )
        return self._machine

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
        self.machine()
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

    def start(self) -> None:
        """For the hook that Snakemake calls once it knows that there are jobs to run."""
        from msiscreen.pipeline.forking import fork_jobs

        self.begin()
        workflow = self._workflow
        is_plain = not (
            self.machine().is_cluster
            or workflow.deployment_settings.deployment_method
            or workflow.execution_settings.debug
        )
        # A program that calls Snakemake's API would be run again by each forked job.
        if is_plain and "snakemake.cli" in sys.modules:
            fork_jobs(workflow.dag.needrun_jobs(), self.machine().cores)
        # The default limit, of 100 jobs a second, is for schedulers. Its timer holds up the exit.
        limit = workflow.scheduling_settings.max_jobs_per_timespan
        if is_plain and limit and (limit.max_jobs, limit.timespan) == (100, 1):
            workflow.scheduler.job_rate_limiter = None

    def _open(self, survey: Survey) -> None:
        lock = lock_study()
        discard(COMPLETE)
        discard(TALLIES)
        for split in survey.splits.values():
            split.save()
        for path, facts in ((PLAN, self.plan), (MACHINE, self.machine())):
            with replacing(path) as partial:
                partial.write_text(facts.model_dump_json(), encoding="utf-8")
        claim = Claim.of(self._configfile, self._overrides)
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
                is_ours=_is_ours(job),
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
        failed = [
            [label_of(job.rule.name, job.wildcards) for job in group if _is_ours(job)]
            for group in map(_members, workflow.scheduler.failed)
        ]
        with lock, chdir(folder):
            try:
                for line in close_run(jobs, is_whole, claim, snapshot, failed):
                    print(line, file=sys.stderr)
            except OSError as error:
                print(f"Note: the study could not be tidied: {error}", file=sys.stderr)
            if COMPLETE.exists():
                print(f"The report is {folder / RESULTS / 'report.html'}")


def _is_ours(job: Any) -> bool:
    return "spec" in dict(job.rule.params.items())


def _members(job: Any) -> list[Any]:
    """In the order in which they run."""
    return [own for layer in job.toposorted for own in layer] if job.is_group() else [job]
