"""Files and DataFrames in, a Dataset for each question out.

The names are imported on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlabel_core.reading.reader import *  # noqa: F403


def __getattr__(name: str) -> Any:
    if name in ("labelled_columns", "list_tables", "table_features") or name.startswith("read_"):
        return getattr(import_module(f"{__name__}.reader"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
