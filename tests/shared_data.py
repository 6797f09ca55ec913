"""Where the public data are, for the tests that read them."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"

needs_shared = pytest.mark.skipif(not DATA.is_dir(), reason="the public data are not in ../shared")
