"""Imports what a run's jobs need. Only the process from which they are forked imports this."""

import gc
import os
from contextlib import suppress
from importlib import import_module

# Python restarts a server that has died, but without the settings that make results repeatable.
if "MSISCREEN_PRELOAD" not in os.environ:
    raise SystemExit("The process that starts jobs was stopped. Run the same command again.")
# A third of the time that importing torch takes is the collector's. Frozen objects stay shared.
gc.disable()
try:
    for module in os.environ.pop("MSISCREEN_PRELOAD").split():
        # The job that needs a broken library will meet the error again, and report it.
        with suppress(Exception):
            import_module(module)
except KeyboardInterrupt:
    os._exit(130)
gc.freeze()
gc.enable()
