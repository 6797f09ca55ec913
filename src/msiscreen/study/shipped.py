"""Where the workflow and all that goes with it are: inside the wheel, or in the checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
SHIPPED = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parents[1]
PROFILES = SHIPPED / "profiles"
ENVIRONMENT = SHIPPED / "envs" / "msiscreen.yaml"
