"""Where the dashboard's scripts and the shipped data are, in a wheel or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]

APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
SAMPLE_DATA = APP_ROOT / "sample_data"
