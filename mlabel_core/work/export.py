"""Every table that mlabel writes, and the escaping that keeps a spreadsheet from running users' text."""

import io
import secrets
import signal
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import IO

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, csv, parquet

from mlabel_core.data.errors import InputError

FORMATS = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet", "jsonl": "JSON Lines"}

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_EXCEL_DIGITS = 15
_EXCEL_CELLS_IN_MEMORY = 500_000
_BATCH_ROWS = 16_384
_SQLITE = b"SQLite format 3\0"

_FORMULA = r"^'*[=+\-@\t\r]"
_PLAIN_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"


def table_bytes(table: pd.DataFrame, format: str) -> bytes:
    """Returns the bytes of a file that holds the table, in one of FORMATS. The index is left out."""
    stream = io.BytesIO()
    _write(table, format, stream)
    return stream.getvalue()


def table_format(path: str | Path, formats: Collection[str] = FORMATS) -> str:
    """Returns the name of the format, such as "xlsx", that a path's suffix asks for. A path without one gets CSV."""
    format = Path(path).suffix.lower().removeprefix(".") or "csv"
    if format not in formats:
        raise InputError(f'Cannot write "{path}": end its name in one of {", ".join(f".{each}" for each in formats)}.')
    return format


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    """Writes the table in the format that the path's suffix asks for. A failure leaves any earlier file as it was."""
    format = table_format(path)
    with _replacing(Path(path)) as stream:
        _write(table, format, stream)


def write_atomically(path: str | Path, content: bytes) -> None:
    """Writes the file whole or not at all."""
    with _replacing(Path(path)) as stream:
        stream.write(content)


def check_fits_excel(table: pd.DataFrame) -> None:
    """Raises InputError if the table has more rows, columns or text in a cell than an Excel sheet holds."""
    rows, columns = table.shape
    if rows >= EXCEL_ROWS or columns > EXCEL_COLUMNS:
        raise InputError(
            f"This table has {rows:,} rows and {columns:,} columns, and an Excel sheet holds {EXCEL_ROWS - 1:,} and "
            f"{EXCEL_COLUMNS:,}. Choose CSV or Parquet."
        )
    for name, column in table.items():
        if column.dtype.kind not in "biuf" and (column.astype("str").str.len() > EXCEL_CHARACTERS).any():
            raise InputError(
                f'Column "{name}" has a cell longer than the {EXCEL_CHARACTERS:,} characters that Excel holds. '
                "Choose CSV or Parquet."
            )


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yields a stream whose content takes the file's place only once it is whole."""
    try:
        if path.exists() and not path.is_file():  # A pipe or a device must be written to, not replaced.
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        if _is_database(target):
            raise InputError(f'"{path}" is a database, such as the store of saved work. Choose another name.')
        draft = target.with_name(f".mlabel-{secrets.token_hex(6)}.part")
        with _removing(draft):
            with draft.open("wb") as stream:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield stream
            draft.replace(target)
    except OSError as error:
        raise InputError(f'Cannot write "{path}": {error.strerror or error}. Choose another place.') from error


def _is_database(path: Path) -> bool:
    """Returns whether the file is an SQLite database."""
    with suppress(FileNotFoundError, PermissionError), path.open("rb") as stream:
        return stream.read(len(_SQLITE)) == _SQLITE
    return False


def _removing(path: Path) -> ExitStack:
    """Returns a context that removes the file as it ends, and also before a signal ends the process inside it."""

    def end(number: int, _: object) -> None:
        """Removes the file, and then lets the signal end the process."""
        context.close()
        signal.raise_signal(number)

    context = ExitStack()
    context.callback(path.unlink, missing_ok=True)
    for ending in signal.Signals if threading.current_thread() is threading.main_thread() else ():
        if ending.name in ("SIGTERM", "SIGHUP") and signal.getsignal(ending) == signal.SIG_DFL:
            context.callback(signal.signal, ending, signal.signal(ending, end))
    return context


def _write(table: pd.DataFrame, format: str, stream: IO[bytes]) -> None:
    """Writes the table to the stream in one of FORMATS. Numbers and booleans keep their type, and all else is text."""
    if format == "xlsx":
        check_fits_excel(table)
    typed = (cells if cells.dtype.kind in "biuf" else cells.astype("str") for _, cells in table.items())
    columns = [pa.array(cells, from_pandas=True) for cells in typed]
    writers = {"csv": _write_csv, "xlsx": _write_xlsx, "parquet": parquet.write_table, "jsonl": _write_jsonl}
    writers[format](pa.table(columns, names=[str(name) for name in table.columns]), stream)


def _is_text(column: pa.Array) -> bool:
    """Returns whether the column holds text."""
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def _csv_cells(column: pa.Array) -> pa.Array:
    """Returns the column with an apostrophe before each cell that a spreadsheet would run as a formula."""
    has_infinity = pa.types.is_floating(column.type) and compute.any(compute.is_inf(column)).as_py()
    if not (_is_text(column) or has_infinity):
        return column
    text = column.cast(pa.large_string())
    risky = compute.match_substring_regex(text, _FORMULA)
    if not compute.any(risky).as_py():
        return text
    risky = compute.and_not(risky, compute.match_substring_regex(text, _PLAIN_NUMBER))
    return compute.if_else(risky, compute.utf8_replace_slice(text, 0, 0, "'"), text)


def _needs_quotes(column: pa.Array) -> bool:
    """Returns whether any cell holds a separator, a quotation mark or a line break."""
    # Semicolons and tabs count, since some spreadsheets split on them and would start a new cell there.
    return _is_text(column) and bool(compute.any(compute.match_substring_regex(column, r'[,;"\t\r\n]')).as_py())


def _write_csv(table: pa.Table, stream: IO[bytes]) -> None:
    """Writes the table as CSV, with quotation marks only if some cell needs them."""
    names = _csv_cells(pa.array(table.column_names, pa.string()))
    columns = [_csv_cells(column) for column in table.columns]
    options = csv.WriteOptions(
        batch_size=_BATCH_ROWS,
        quoting_header="needed" if _needs_quotes(names) else "none",
        quoting_style="needed" if any(map(_needs_quotes, columns)) else "none",
    )
    csv.write_csv(pa.table(columns, names=names.to_pylist()), stream, options)


def _write_jsonl(table: pa.Table, stream: IO[bytes]) -> None:
    """Writes a JSON object for each row, with null for a number that is not finite."""
    # pandas would round to 15 decimal places.
    for batch in table.to_batches(_BATCH_ROWS):
        stream.write(msgspec.json.Encoder().encode_lines(batch.to_pylist()))


def _write_xlsx(table: pa.Table, stream: IO[bytes]) -> None:
    """Writes the table as an Excel workbook in which all text is stored as text. A full disk raises OSError."""
    import xlsxwriter

    # Zipped in memory: an archive left open on a full disk would fail again when it is collected.
    zipped = io.BytesIO()
    is_small = table.num_rows * table.num_columns <= _EXCEL_CELLS_IN_MEMORY
    workbook = xlsxwriter.Workbook(zipped, {"in_memory" if is_small else "constant_memory": True})
    sheet = workbook.add_worksheet()
    sheet.freeze_panes(1, 0)
    batches = ([column.to_pylist() for column in batch.columns] for batch in table.to_batches(_BATCH_ROWS))
    rows = (cells for columns in batches for cells in zip(*columns, strict=True))
    for row, cells in enumerate(chain([table.column_names], rows)):
        for position, cell in enumerate(cells):
            if isinstance(cell, str) and cell.startswith("<r>") and cell.endswith("</r>"):
                # XlsxWriter would take this for its own markup, unless it comes in pieces.
                sheet.write_rich_string(row, position, cell[0], cell[1], cell[2:])
            elif isinstance(cell, str) or _too_long_for_excel(cell):
                sheet.write_string(row, position, str(cell))
            else:
                sheet.write(row, position, cell)
    try:
        workbook.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None
    stream.write(zipped.getvalue())


def _too_long_for_excel(cell: object) -> bool:
    """Returns whether the cell is a number that Excel would change: an integer of too many digits, or an infinity."""
    return abs(cell) >= 10**_EXCEL_DIGITS if isinstance(cell, int) else cell in (np.inf, -np.inf)
