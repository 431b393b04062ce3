"""How much mlabel reads. Each limit is far above real use, and is checked before the memory is spent."""

from mlabel_core.data.errors import InputError

FILE_BYTES = 2**30
UNPACKED_BYTES = 2**30
ARCHIVE_FILES = 50_000
ARCHIVE_DEPTH = 3
JSON_DEPTH = 100
COLUMNS = 20_000
CELLS = 200_000_000
# A workbook is unpacked as one dense block from its first cell to its last.
SHEET_CELLS = 30_000_000
CROSS_TABLE_ITEMS = 10_000_000
HIERARCHY_DEPTH = 100
QUESTIONS = 2_000
# Neither holds for labels that are all numbers: agreement on ratings needs no items × classes array.
CLASSES = 10_000
ITEMS_BY_CLASSES = 200_000_000


def check(size: float, limit: int, file: str, what: str, remedy: str) -> None:
    """Raises an InputError that names the limit and the remedy, if `size` is past the limit."""
    if size > limit:
        raise InputError(f"{file} is past mlabel's limit of {limit:,} {what}. {remedy}")


def check_file(size: int, file: str) -> None:
    """Raises an InputError if a file has too many bytes."""
    check(size, FILE_BYTES, file, "bytes in a file", "Split it, or save it as Parquet.")


def check_unpacked(size: int, file: str) -> None:
    """Raises an InputError if a file unpacks to too many bytes."""
    check(size, UNPACKED_BYTES, file, "bytes when unpacked", "Leave out the files and columns that hold no votes.")


def check_table(rows: int, columns: int, file: str, cells: int = CELLS) -> None:
    """Raises an InputError if a table has too many columns or cells."""
    check(columns, COLUMNS, file, "columns", "Save it with a row per vote.")
    check(rows * columns, cells, file, "cells in a table", "Remove stray cells, or save it with a row per vote.")
