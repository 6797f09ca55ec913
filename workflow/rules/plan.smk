# Reads the study.
from pathlib import Path

from msiscreen.pipeline.plan import Untracked
from msiscreen.pipeline.resources import Needs
from msiscreen.pipeline.roster import TISSUE
from msiscreen.pipeline.run import Run
from msiscreen.pipeline.specs import Specs, spec_of
from msiscreen.study.shipped import ENVIRONMENT

study = Run(workflow, config)
plan = study.plan
specs = Specs(plan)
needs = Needs(specs, study.machine)
