# Reads the study.
from pathlib import Path

from msiscreen.pipeline.plan import Untracked
from msiscreen.pipeline.run import Run
from msiscreen.pipeline.specs import TISSUE, Specs, spec_of

study = Run(workflow)
plan = study.plan
specs = Specs(plan)
CORES = workflow.resource_settings.cores or 1
