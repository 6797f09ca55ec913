"""Train and validate models that predict a yes/no biomarker from hospital data."""

import os
from typing import Any

from msiscreen.study.names import resolve

__version__ = "0.3.0"


def load(path: str | os.PathLike[str]) -> Any:
    """A `bundle.model.Bundle`, to `predict` or `calibrate` with. For research use only."""
    return resolve("bundle.model:Bundle")(path)
