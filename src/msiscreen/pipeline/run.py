"""One invocation of Snakemake: who works out the plan, and when it may be written."""

import fcntl
import os
import sys
from pathlib import Path
from typing import Any

from msiscreen.pipeline.job import reporting_mistakes
from msiscreen.pipeline.plan import Plan, make_plan
from msiscreen.pipeline.survey import Survey, survey_study
from msiscreen.study.cache import STATE
from msiscreen.study.config.file import DEFAULT_CONFIG, read_config
from msiscreen.study.errors import StudyError
from msiscreen.study.outputs import replacing

PLAN = STATE / "plan.json"


class Run:
    """The main process reads the study. A spawned job reads the plan, which cannot have moved."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self._unwritten: Survey | None = None
        if not workflow.is_main_process:
            self.plan = Plan.model_validate_json(PLAN.read_bytes())
            return
        given = workflow.config_settings
        with reporting_mistakes():
            if len(given.configfiles) > 1:
                raise StudyError("--configfile: give one file. Configs are never merged.")
            path = given.configfiles[0] if given.configfiles else DEFAULT_CONFIG
            self._unwritten = survey_study(read_config(Path(path), given.config))
            self.plan = make_plan(self._unwritten)

    def begin(self) -> list[str]:
        """Take the lock, and write the splits and the plan, unless nothing is to be run.

        Snakemake knows its executor only once it builds the jobs, and skips `onstart` when there is
        nothing to do. So this also serves as an input function, with no files, of the first rule.
        """
        workflow, survey = self._workflow, self._unwritten
        if survey is None or workflow.executor_plugin is None or workflow.dryrun:
            return []
        self._unwritten = None
        with reporting_mistakes():
            _take_lock()
            for split in survey.splits.values():
                split.save()
            with replacing(PLAN) as partial:
                partial.write_text(self.plan.model_dump_json(), encoding="utf-8")
        for note in survey.notes:
            print(f"Note: {note}", file=sys.stderr)
        return []


def _take_lock() -> None:
    """The system frees this lock however the process ends, so no run needs `--unlock`."""
    STATE.mkdir(exist_ok=True)
    try:
        fcntl.flock(os.open(STATE / "lock", os.O_CREAT | os.O_RDWR), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise StudyError(f"{Path.cwd()}: another run is using this study. Wait for it.") from None
