"""Files and DataFrames in, a Dataset for each question out.

The names are imported on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mlabel_core.data.errors import NoVotes as NoVotes

if TYPE_CHECKING:
    from mlabel_core.reading.guess import labelled_columns as labelled_columns
    from mlabel_core.reading.reader import list_tables as list_tables
    from mlabel_core.reading.reader import read_all as read_all
    from mlabel_core.reading.reader import read_files as read_files
    from mlabel_core.reading.reader import read_sources as read_sources
    from mlabel_core.reading.reader import read_table as read_table
    from mlabel_core.reading.reader import read_uploads as read_uploads
    from mlabel_core.reading.reader import table_features as table_features
    from mlabel_core.reading.result import ColumnView as ColumnView
    from mlabel_core.reading.result import RawRow as RawRow
    from mlabel_core.reading.result import Reading as Reading
    from mlabel_core.reading.result import ReadingWarning as ReadingWarning
    from mlabel_core.reading.result import TableView as TableView
    from mlabel_core.reading.sources import by_role as by_role
    from mlabel_core.reading.sources import upload_from as upload_from

_NAMES = {
    "reader": (
        "list_tables", "read_all", "read_sources", "read_table", "read_files", "read_uploads",
        "table_features",
    ),
    "guess": ("labelled_columns",
    ),
    "result": ("ColumnView", "RawRow", "Reading", "ReadingWarning", "TableView"),
    "sources": ("by_role", "upload_from"),
}  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _NAMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
