"""CSV, TSV and their kin."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from mlabel_core.arrays import Ints
from mlabel_core.errors import InputError
from mlabel_core.progress import Progress
from mlabel_core.reading import limits
from mlabel_core.reading.formats.grid import table_from_grid
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.table import Table
from mlabel_core.wording import counted

_SNIFFED_CHARACTERS = 2**18
_CHUNK_ROWS = 500
_BLOCK_CELLS = 500_000
# The apostrophe with which mlabel's own CSV keeps a spreadsheet from running a cell.
_ESCAPED = r"^'('*[=+\-@\t\r])"

# An export may hold a whole document in one cell.
csv.field_size_limit(limits.FILE_BYTES)


class _Misquoted(InputError):
    pass


def read_delimited(name: str, text: str, options: ReadOptions, on_progress: Progress) -> Table:
    declared = re.match(r'"?sep=(.)"?[\r\n]', text, re.IGNORECASE)
    if declared:
        text = text[declared.end() - 1 :]
    separator = declared[1] if declared and declared[1] not in '"\r' else _separator(text[:_SNIFFED_CHARACTERS])
    content = text.encode(errors="replace")
    try:
        grid, widths = _parse(name, content, on_progress, delimiter=separator, strict=True)
    except _Misquoted as error:
        # Stray quotes are harmless as long as they swallow no line.
        quoting = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
        grid, widths = _parse(name, content, on_progress, delimiter=separator, quoting=quoting)
        if len(grid) != len(content.splitlines()) or content.count(b'"') % 2 > (separator == "\t"):
            raise error from None
    table = table_from_grid(name, grid, options, widths)
    widths = widths[table.frame.index - 1]
    short = widths < widths.max()
    if short.sum() == 1 and short[-1] and len(short) > 2 and not text.endswith(("\n", "\r")):
        raise InputError(
            f"{name} seems cut short: its last row, {table.frame.index[-1]}, stops after {counted(widths[-1], 'cell')} "
            f"of {widths.max()}. Save it again, or end that row with a line break if it is whole."
        )
    if short.any():
        first = table.frame.index[short][0]
        table.note(
            "short-rows", f"took the missing cells of {counted(short.sum(), 'short row')} as empty (row {first})."
        )
    return table


def _separator(opening: str) -> str:
    """The one that cuts the most rows alike. `csv.Sniffer` is misled by a title, short rows and decimal commas."""

    def widths(separator: str, strict: bool = False) -> list[int]:
        found: list[int] = []
        rows = csv.reader(io.StringIO(opening, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)
        with suppress(csv.Error):
            found.extend(len(row) for row in islice(rows, 200) if row)
        return found

    def evenness(separator: str) -> float:
        every = widths(separator)
        split = Counter(width for width in every if width > 1)
        well_quoted = len(widths(separator, strict=True)) / 2
        return (split.total() + max(split.values()) + well_quoted) / len(every) if split else 0

    best = max("\t;,|", key=evenness)
    return " " if not evenness(best) and len(set(widths(" "))) == 1 else best


def _parse(name: str, content: bytes, on_progress: Progress, **dialect: Any) -> tuple[pd.DataFrame, Ints]:
    """The cells, and how many each row had."""
    stream = io.BytesIO(content)
    reader = csv.reader(io.TextIOWrapper(stream, "utf-8", newline=""), skipinitialspace=True, **dialect)
    escaped = b"'" in content
    widths: list[int] = []
    blocks: list[pa.Array] = []
    cells: list[str] = []
    widest = 0
    while True:
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, _CHUNK_ROWS))
        except csv.Error as error:
            raise _Misquoted(
                f"{name}, row {len(widths) + len(rows) + 1}: a quotation mark is never closed, or the file is cut "
                "short. Close it, or write a quotation mark inside a cell twice."
            ) from error
        widths.extend(map(len, rows))
        widest = max([widest, *map(len, rows)])
        limits.check_table(len(widths), max(widest, 1), name)
        cells.extend(chain.from_iterable(rows))
        if len(cells) > _BLOCK_CELLS or not rows:
            blocks.append(_cleaned(cells, escaped))
            cells = []
            on_progress(f"Reading {name}", stream.tell() / len(content))
        if not rows:
            break
    flat, lengths = pa.concat_arrays(blocks), np.array(widths)
    starts = np.cumsum(lengths) - lengths
    columns = (flat.take(pa.array(starts + position, mask=lengths <= position)) for position in range(widest))
    return pd.DataFrame({position: pd.array(column, "str") for position, column in enumerate(columns)}), lengths


def _cleaned(cells: list[str], escaped: bool) -> pa.Array:
    text = compute.utf8_trim_whitespace(pa.array(cells, pa.large_string()))
    if escaped and compute.any(compute.starts_with(text, "'")).as_py():
        text = compute.replace_substring_regex(text, _ESCAPED, r"\1")
    return compute.if_else(compute.equal(text, ""), None, text)
