"""Train and validate models that predict a yes/no biomarker from hospital data."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from msiscreen.bundle.model import Bundle

__version__ = "0.1.0"


def load(path: str | os.PathLike[str]) -> "Bundle":
    """Open a `.msiscreen` bundle, to `predict` or `calibrate` with it. For research use only."""
    from msiscreen.bundle.model import Bundle

    return Bundle(path)
