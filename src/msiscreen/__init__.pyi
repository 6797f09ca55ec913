# Naming `Bundle` in the module itself would make every package that reads the version import it.
import os

from msiscreen.bundle.model import Bundle

__version__: str

def load(path: str | os.PathLike[str]) -> Bundle: ...
