"""Text files: their encoding, and the cells of CSV, TSV and their kin."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import dropwhile, islice
from typing import Any

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from mlabel_core.data.errors import InputError
from mlabel_core.reading import limits
from mlabel_core.reading.formats.grid import sheet_from_grid
from mlabel_core.reading.formats.sheet import Origin, Sheet
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.support.arrays import Ints
from mlabel_core.support.progress import Progress
from mlabel_core.support.wording import counted

_SNIFFED_CHARACTERS = 2**18
_OPENING = 8192
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1a\x1c-\x1f]")
_BLOCK_CELLS = 500_000
# The apostrophe with which mlabel's own CSV keeps a spreadsheet from running a cell.
_ESCAPED = r"^'('*[=+\-@\t\r])"

# An export may hold a whole document in one cell.
csv.field_size_limit(limits.FILE_BYTES)


class _Misquoted(InputError):
    """A quotation mark that is never closed."""


def decode(upload: Upload, encoding: str | None) -> tuple[str, str]:
    """Returns a pair: the file's text, less a code fence around it, and the name of the encoding that was used."""
    name, content = upload.name, upload.content
    used = encoding or chardet.detect(content, max_bytes=len(content) + 1)["encoding"] or "utf-8"
    try:
        text = content.decode(used, "strict" if encoding else "replace").replace("\0", "").replace("\ufeff", "")
    except (LookupError, ValueError) as error:
        raise InputError(f'{name} is not text in an encoding named "{used}". Try utf-8, cp1251 or gbk.') from error
    opening = text[:_OPENING]
    if len(_CONTROL.findall(opening)) > max(1, len(opening) // 100) or opening.startswith(("%PDF", "{\\rtf")):
        raise InputError(f"{name} is a binary file, not a table. Save it as CSV, Excel, Parquet or JSON.")
    if fence := re.match(r"\s*```.*", opening):
        text = text[fence.end() :].rstrip().removesuffix("```")
    if not text or text.isspace():
        raise InputError(f"{name} is empty. Export or save it again.")
    return text, used.lower()


def read_delimited(origin: Origin, text: str, options: ReadOptions, on_progress: Progress) -> Sheet:
    """Returns a `Sheet` of the table in a text whose cells are parted by a separator, such as a comma or a tab."""
    separator = options.source_of(origin.name).separator
    if declared := re.match(r'"?sep=([^"\r\n])"?(?=[\r\n])', text, re.IGNORECASE):
        text, separator = text[declared.end() :], declared[1]
    separator = separator or _separator(text[:_SNIFFED_CHARACTERS])
    if not re.fullmatch(r'[^"\r\n\0]', separator):
        raise InputError(f"{origin.name} cannot be cut at {separator!r}. A separator is one character, such as a tab.")
    content = text.encode(errors="replace")
    grid, widths = _cells(origin.name, content, separator, on_progress)
    untrimmed = csv.reader(io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""), delimiter=separator)
    sheet = sheet_from_grid(origin, grid, options, untrimmed, widths).with_source(separator=separator)
    sheet = _without_gaps_of_r(sheet, text, separator)
    if b'"' in content and content.count(b"\n") > len(grid):
        sheet = _doubting_swallowed_rows(sheet, separator)
    return _noting_short_rows(sheet, widths[sheet.frame.index - 1], is_ended=text.endswith(("\n", "\r")))


def _cells(name: str, content: bytes, separator: str, on_progress: Progress) -> tuple[pd.DataFrame, Ints]:
    """Returns a pair: a DataFrame of the cells and an array of the rows' widths, under the quoting that fits."""
    parse = partial(_parse, name, content, on_progress, delimiter=separator)
    try:
        grid, widths = parse(strict=True)
    except _Misquoted as error:
        if _is_unquoted(content, separator):
            return parse(quoting=csv.QUOTE_NONE)
        # Stray quotes are harmless as long as they swallow no line.
        grid, widths = parse(quoting=csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL)
        if len(grid) != len(content.splitlines()) or (content.count(b'"') % 2 and separator != "\t"):
            raise error from None
    if b'"' in content and content.count(b"\n") > len(grid) and _is_unquoted(content, separator):
        return parse(quoting=csv.QUOTE_NONE)
    return grid, widths


def _is_unquoted(content: bytes, separator: str) -> bool:
    """Returns whether every line is a whole row as it stands, so that its quotation marks are text."""
    mark, filled = separator.encode(), [line for line in content.splitlines() if line.strip()]
    # Any lines above the table are narrower, and have no quotation mark.
    lines = list(dropwhile(lambda line: line.count(mark) < filled[-1].count(mark) and b'"' not in line, filled))
    is_even = len({line.count(mark) for line in lines}) == 1 and mark in lines[0] and len(lines) > 1
    # A last line with an open quotation mark may have been cut short.
    return is_even and b'"' not in lines[0] and (content.endswith((b"\n", b"\r")) or lines[-1].count(b'"') % 2 == 0)


def _without_gaps_of_r(sheet: Sheet, text: str, separator: str) -> Sheet:
    """Returns the sheet with NA as an empty cell if R wrote it. R quotes every text, so a bare NA is a gap."""
    is_quoted = re.match(rf'"[^"\n]*"(?:{re.escape(separator)}"[^"\n]*")+\r?\n[^\n]*"', text[:_SNIFFED_CHARACTERS])
    if not is_quoted or "NA" not in text or '"NA"' in text:
        return sheet
    is_gap = sheet.frame == "NA"
    sheet = sheet.skipping(int(is_gap.to_numpy().sum()), "cell", "of NA, which R writes for a gap")
    return replace(sheet, frame=sheet.frame.mask(is_gap))


def _doubting_swallowed_rows(sheet: Sheet, separator: str) -> Sheet:
    """Returns the sheet with a doubt if a cell holds whole rows, as it does between two stray quotation marks."""
    mark = re.escape(separator)
    others = min(sheet.frame.shape[1] - 1, 1000)
    whole_row = rf"\n[^\s{mark}][^\n{mark}]*(?:{mark}(?:[^\s{mark}][^\n{mark}]*)?){{{others}}}\r?\n"
    for column, cells in sheet.frame.items():
        if others and (swallowing := cells.str.contains(whole_row) & ~cells.str.match(r"[\[{<]")).any():
            fault = f'row {swallowing.idxmax()} has whole rows inside its cell in column "{column}"'
            remedy = "If so, write that mark twice, or remove it."
            return sheet.doubting("swallowed-rows", f"{fault}, as a stray quotation mark would cause. {remedy}")
    return sheet


def _noting_short_rows(sheet: Sheet, widths: Ints, *, is_ended: bool) -> Sheet:
    """Returns the sheet with a note on rows that lack their last cells. Refuses a file that stops within a row."""
    short, rows = widths < widths.max(), sheet.frame.index
    if short.sum() == 1 and short[-1] and len(short) > 2 and not is_ended:
        raise InputError(
            f"{sheet.origin.name} seems cut short: its last row, {rows[-1]}, stops after {counted(widths[-1], 'cell')} "
            f"of {widths.max()}. Save it again, or end that row with a line break if it is whole."
        )
    if not short.any():
        return sheet
    taken = f"took the missing cells of {counted(short.sum(), 'short row')} as empty (row {rows[short][0]})."
    return sheet.noting("short-rows", taken)


def _separator(opening: str) -> str:
    """Returns the separator that cuts the most rows alike. Titles and decimal commas mislead `csv.Sniffer`."""

    def widths(separator: str, strict: bool = False) -> list[int]:
        """Returns the number of cells in each of the first rows, up to any row that is wrongly quoted."""
        found: list[int] = []
        rows = csv.reader(io.StringIO(opening, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)
        with suppress(csv.Error):
            found.extend(len(row) for row in islice(rows, 200) if row)
        return found

    def evenness(separator: str) -> float:
        """Returns a score that is higher the more rows this separator cuts, cuts alike and leaves well quoted."""
        every = widths(separator)
        split = Counter(width for width in every if width > 1)
        well_quoted = len(widths(separator, strict=True)) / 2
        return (split.total() + max(split.values()) + well_quoted) / len(every) if split else 0

    best = max("\t;,|", key=evenness)
    return " " if not evenness(best) and len(set(widths(" "))) == 1 else best


def _parse(name: str, content: bytes, on_progress: Progress, **dialect: Any) -> tuple[pd.DataFrame, Ints]:
    """Returns a pair: a DataFrame of the cells and an array of each row's width, for one dialect of the csv module."""
    stream = io.BytesIO(content)
    reader = csv.reader(io.TextIOWrapper(stream, "utf-8", newline=""), skipinitialspace=True, **dialect)
    widths = list[int]()
    blocks = list[pa.Array]()
    cells = list[str]()
    try:
        for row in reader:
            cells += row or [""]
            widths.append(len(row) or 1)
            if len(cells) > _BLOCK_CELLS:
                limits.check_table(len(widths), len(row) or 1, name)
                on_progress(f"Reading {name}", stream.tell() / len(content))
                blocks.append(_cleaned(cells))
                cells = []
    except csv.Error as error:
        raise _Misquoted(
            f"{name}, row {len(widths) + 1}: a quotation mark is never closed, or the file is cut short. Close it, or "
            "write a quotation mark inside a cell twice."
        ) from error
    flat = pa.concat_arrays([*blocks, _cleaned(cells)])
    lengths = np.array(widths)
    widest = max(widths)
    limits.check_table(len(widths), widest, name)
    starts = np.cumsum(lengths) - lengths
    columns = [flat.take(pa.array(starts + position, mask=lengths <= position)) for position in range(widest)]
    return pa.table(columns, list(map(str, range(widest)))).to_pandas().set_axis(range(widest), axis=1), lengths


def _cleaned(cells: list[str]) -> pa.Array:
    """Returns an Arrow array of the cells, trimmed, less any apostrophe that guards a formula, and null if empty."""
    text = compute.utf8_trim_whitespace(pa.array(cells, pa.large_string()))
    if compute.any(compute.starts_with(text, "'")).as_py():
        text = compute.replace_substring_regex(text, _ESCAPED, r"\1")
    return compute.if_else(compute.equal(text, ""), None, text)
